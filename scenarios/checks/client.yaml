shared:
  - &group {for: client, level: must, turn: 1, control: client-succeeds}
  # Those that take longest come first. Of the recordings that are `timed`, others have a sample.
  - &every-run
    [client-asked-to-wait, client-stalled, client-throttled, client-token-revoked, client-succeeds, client-recovers,
     client-rejected, client-outage, client-other-outages, client-more-outages, client-odd-samples, client-long-waits]
  - &each-ending
    [client-stalled, client-throttled, client-token-revoked, client-succeeds, client-recovers, client-rejected,
     client-outage, client-other-outages]

recordings:
  - id: client-succeeds
    steps:
      - run: [{responses: [success]}]

  - id: client-recovers
    steps:
      - run: [{responses: [503, success]}, {responses: [429, success]}, {responses: [drop, success]}]

  - id: client-rejected
    steps:
      - run:
          - {responses: [400]}
          - {responses: [401]}
          - {responses: [403]}
          - {responses: [404]}
          - {responses: [405]}
          - {responses: [422]}
          - {responses: [503, 400]}

  - id: client-outage
    steps:
      - run: [{responses: [503]}]

  # With client-outage, these are the 15 runs that timing is judged over.
  - id: client-more-outages
    steps:
      - {run: [{responses: [503]}], repeat: 14}

  - id: client-throttled
    steps:
      - run: [{responses: [429]}]

  - id: client-other-outages
    steps:
      - run:
          - {responses: [408]}
          - {responses: [500]}
          - {responses: [502]}
          - {responses: [504]}
          - {responses: [drop], title: endless dropped connections}
          - {responses: [503, drop], cycles: true, title: 503s and dropped connections in turn}

  - id: client-cut-off
    steps:
      - {run: [{responses: [drop], title: endless dropped connections}], timed: true}

  - id: client-stalled
    needs: [subject.timeout]
    steps:
      - run:
          - {responses: [stall, success]}
          - {responses: [stall, success], in_body: true}
          - {responses: [503, stall, success]}

  # The first step finds the client's own wait.
  - id: client-asked-to-wait
    steps:
      - run: [{responses: [503, success]}, {responses: [429, success]}]
      - run:
          - {responses: [429, success], retry_after: date}
          - {responses: [503, success], retry_after: date, lower_case: true}
          - {responses: [429, success], retry_after: seconds, lower_case: true}
          - {responses: [503, success], retry_after: seconds}
          - {responses: [429, success], retry_after: date, east_of_utc: true}

  - id: client-odd-waits
    steps:
      - timed: true
        run:
          - {responses: [429], retry_after_text: soon, title: '429s that say "Retry-After: soon"'}
          - {responses: [503], retry_after_text: soon, title: '503s that say "Retry-After: soon"'}
          - {responses: [429], retry_after_text: "-5", title: '429s that say "Retry-After: -5"'}
          - {responses: [503], retry_after_text: "-5", title: '503s that say "Retry-After: -5"'}

  - id: client-odd-samples
    steps:
      - run: [{responses: [429], retry_after_text: soon}, {responses: [503], retry_after_text: "-5"}]

  - id: client-long-waits
    steps:
      - run:
          - {responses: [429], retry_after_text: "3600", title: 429s that ask for an hour's wait}
          - {responses: [503], retry_after_text: "3600", title: 503s that ask for an hour's wait}

  - id: client-token-revoked
    needs: [subject.token_path]
    steps:
      - run: [{responses: [401, success], revokes_token: true}]

checks:
  - <<: *group
    id: client.key
    title: Every attempt of a call has the same key
    needs: [{when: keyed-call, wants: a call that needs a key}]
    does: Runs the client against errors, dropped connections and, given timeout, stalls. Each call must have a key of its own, the same in all its attempts.
    why: A retry without the first attempt's key is a second payment, and a key shared by two calls loses one of them.
    fix: Make a random key once for each business call, outside the retry loop, and send it with every attempt.
    saw: each call had a key of its own, and kept it in every attempt
    uses: *every-run
    judge: {client: key}

  - <<: *group
    id: client.same-body
    title: Every attempt has the same body
    does: Runs the client against errors, dropped connections and, given timeout, stalls. Every attempt must have the first one's body, but for a new token.
    why: A server refuses a known key with another body, so the retry fails just when it is needed.
    fix: Serialise the body once, with its times and ids, and send those bytes each time.
    saw: each retry had the body of the first attempt
    uses: *every-run
    judge: {client: same-body}

  - <<: *group
    id: client.retries
    title: A passing failure is retried
    level: should
    does: Answers the client once with a 503, a 429 or a dropped connection. It must try again and succeed.
    why: Without a retry, each deploy or network blip on the other side becomes a failed call on this one.
    fix: Try again after a 429, a 5xx or a broken connection, with the same key.
    saw: it tried again and succeeded after a 503, a 429 and a dropped connection
    uses: [client-recovers]
    judge: {client: retries}

  - <<: *group
    id: client.no-blind-retry
    title: A refusal is not repeated
    does: Answers the client with 400, 403, 404, 405 and 422, and with a 400 to a retry. It must repeat none of them. Under endless 401s it may repeat the call once.
    why: A request that is wrong stays wrong. Repeating it adds load and delays the error.
    fix: Retry only 408, 429, 5xx and network errors, and report any other 4xx at once. After a 401, renew the credentials once at most.
    saw: it did not repeat a 400, a 403, a 404, a 405 or a 422, nor a 401 more than once
    uses: [client-rejected]
    judge: {client: no-blind-retry}

  - <<: *group
    id: client.retry-after
    title: Retry-After is obeyed
    does: Asks the client to wait longer than it would, in seconds and by a date, on a 429 and a 503, on later attempts too, and once in a time zone east of UTC. It may give up, but must not come back early.
    why: A client that returns early is refused again, and keeps a struggling server down.
    fix: Read Retry-After in any letter case, after every attempt, as seconds or an HTTP date in GMT, and wait at least that long or give up.
    saw: it never came back before a Retry-After of a few seconds, given as a number or as a date
    uses: [client-asked-to-wait, client-throttled]
    judge: {client: retry-after}

  - <<: *group
    id: client.odd-retry-after
    title: An odd Retry-After does no harm
    level: should
    does: Sends a Retry-After that is junk, and one that is negative. The client must give up, or back off as for client.backoff. Under one of an hour it must end within retry.within.
    why: A value that is read as zero turns the backoff off, and a huge one holds the caller for as long as any proxy likes.
    fix: Fall back on your own backoff when Retry-After is unreadable or negative, and give up when it is past your deadline.
    saw: it backed off or gave up under a junk and a negative Retry-After, and did not sit out one of an hour
    uses: [client-long-waits, client-odd-waits]
    judge: {client: odd-retry-after}

  - <<: *group
    id: client.backoff
    title: Retries wait
    does: Answers 15 runs with endless 503s. In three or more, the last gap must be at least min_delay. So with endless dropped connections, if it retries those.
    why: Retries with no pause multiply the load on a server just when it can take the least.
    fix: Sleep before each retry, for at least retry.min_delay by the last one.
    saw: it waited before its last attempt
    uses: [client-cut-off, client-more-outages, client-outage]
    judge: {gaps: backoff}

  - <<: *group
    id: client.backoff-grows
    title: The waits grow
    level: should
    does: Over those 15 runs, the longest last gap must be at least min_delay, and over 1.2 times the longest first gap.
    why: A fixed wait uses up every attempt in the first moments of an outage.
    fix: Double the wait after each attempt, up to a cap.
    saw: its last wait was longer than its first
    uses: [client-more-outages, client-outage]
    judge: {gaps: grows}

  - <<: *group
    id: client.jitter
    title: The waits are jittered
    level: should
    does: Over those 15 runs, the middle half of some gap must spread over more than 25 ms and 2% of its median.
    why: Clients that failed together and wait alike come back together, and knock the server over again.
    fix: Draw each wait at random, for instance between zero and the present backoff.
    saw: its waits differed from run to run
    uses: [client-more-outages, client-outage]
    judge: {gaps: jitter}

  - <<: *group
    id: client.bounded
    title: Retries end
    does: Answers the client with endless 408s, 429s, 500s, 502s, 503s, 504s and dropped connections, and with two of these in turn. It must stop within max_attempts and within.
    why: A client that never gives up hides the outage from its caller, and piles up work until the server returns.
    fix: Cap the attempts and the total time, and count every kind of failure against both.
    saw: it stopped within its bounds under endless 408s, 429s, 5xx and dropped connections
    uses: [client-throttled, client-outage, client-other-outages]
    judge: {client: bounded}

  - <<: *group
    id: client.exit-status
    title: The exit status tells the truth
    does: Lets the call succeed and fail. The client must exit 0 only when it succeeded.
    why: Schedulers and scripts see only the exit status. A wrong one loses a failure or repeats a success.
    fix: Exit with 0 if the call succeeded, and with another status if it did not.
    saw: it exited with 0 after each success, and with another status after each failure
    uses: *each-ending
    judge: {client: exit-status}

  - <<: *group
    id: client.timeout
    title: A stalled attempt is abandoned
    needs: [subject.timeout]
    does: Never answers a first attempt, or a retry, and stalls a response in the middle of its body. The client must leave each within twice its timeout.
    why: With no timeout, one silent connection holds the client for ever, and no retry ever happens.
    fix: Put a deadline on each attempt as a whole, and not only on connecting or on the headers.
    saw: it left each attempt that kontrak stalled
    uses: [client-stalled]
    judge: {client: timeout}

  - <<: *group
    id: client.request-id
    title: A failure names its request id
    level: should
    does: Makes the client give up. It must print the last response's request id.
    why: The request id is what the provider's support needs to find the call.
    fix: When giving up, print the request id of the last response with the error.
    saw: each time it gave up, it printed the last request id
    uses: *each-ending
    judge: {client: request-id}

  - <<: *group
    id: client.no-secret-leak
    title: Credentials stay out of output and files
    does: Searches the client's output, HOME and TMPDIR for its secret and tokens, after a success and after each kind of failure.
    why: Output ends up in CI logs and tickets, and files outlive the process. Both have more readers than the secret should.
    fix: Keep secrets and tokens in memory, and mask them in errors and debug output.
    saw: no secret or token was in its output, its HOME or its TMPDIR
    uses: *each-ending
    judge: {client: no-secret-leak}

  - <<: *group
    id: client.token-refresh
    title: A refused token is replaced
    level: should
    needs: [subject.token_path]
    does: Answers with a 401, and throttles the token endpoint once. The client must get a new token and use it.
    why: Tokens are revoked and rotated before they expire. A client that clings to one fails until it is restarted.
    fix: On a 401, get a new token once and repeat the call. Retry the token request like any other.
    saw: after a 401 it waited out a 429 from the token endpoint, and used a new token
    uses: [client-token-revoked]
    judge: {client: token-refresh}
