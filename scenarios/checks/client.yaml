shared:
  - &group {for: client, level: must, turn: 1, control: client-succeeds}

recordings:
  - id: client-succeeds
    steps:
      - run: [{responses: [success]}]

  - id: client-recovers
    steps:
      - run: [{responses: [503, success]}, {responses: [429, success]}, {responses: [drop, success]}]

  - id: client-rejected
    steps:
      - run: [{responses: [400]}]

  - id: client-refused
    steps:
      - run: [{responses: [403]}, {responses: [404]}, {responses: [422]}]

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

checks:
  - <<: *group
    id: client.key
    title: Every attempt of a call has the same key
    does: Runs the client against errors and a dropped connection. Each call must have a key of its own, the same in all its attempts.
    why: A retry without the first attempt's key is a second payment, and a key shared by two calls loses one of them.
    fix: Make a random key once for each business call, outside the retry loop, and send it with every attempt.
    saw: each call had a key of its own, and kept it in every attempt
    uses: [client-succeeds, client-recovers, client-outage]
    judge: {client: key}

  - <<: *group
    id: client.same-body
    title: Every attempt has the same body
    does: Runs the client against errors. Every attempt must have the first one's body.
    why: A server refuses a known key with another body, so the retry fails just when it is needed.
    fix: Serialise the body once, with its times and ids, and send those bytes each time.
    saw: each retry had the body of the first attempt
    uses: [client-recovers, client-outage]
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
    does: Answers the client with 400, 403, 404 and 422. It must repeat none of them.
    why: A request that is wrong stays wrong. Repeating it adds load and delays the error.
    fix: Retry only 408, 429, 5xx and network errors, and report any other 4xx at once.
    saw: it did not repeat a 400, a 403, a 404 or a 422
    uses: [client-refused, client-rejected]
    judge: {client: no-blind-retry}

  - <<: *group
    id: client.retry-after
    title: Retry-After is obeyed
    does: Asks the client to wait longer than it would, in seconds and by a date, on a 429 and a 503. It may give up, but must not come back early.
    why: A client that returns early is refused again, and keeps a struggling server down.
    fix: Read Retry-After in any letter case, as seconds or an HTTP date, and wait at least that long or give up.
    saw: it never came back before Retry-After, in seconds or as a date
    steps:
      - run: [{responses: [503, success]}, {responses: [429, success]}]
      - run:
          - {responses: [429, success], retry_after: date}
          - {responses: [503, success], retry_after: date, lower_case: true}
          - {responses: [429, success], retry_after: seconds, lower_case: true}
          - {responses: [503, success], retry_after: seconds}
    judge: {client: retry-after}

  - <<: *group
    id: client.backoff
    title: Retries wait
    does: Answers 15 runs with endless 503s. In three or more, the last gap must be at least min_delay.
    why: Retries with no pause multiply the load on a server just when it can take the least.
    fix: Sleep before each retry, for at least retry.min_delay by the last one.
    saw: it waited before its last attempt
    uses: [client-more-outages, client-outage]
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
    does: Answers the client with endless 503s, and endless 429s. It must stop within max_attempts and within.
    why: A client that never gives up hides the outage from its caller, and piles up work until the server returns.
    fix: Cap the attempts and the total time, and count a 429 against both.
    saw: it stopped within its bounds under endless 503s and endless 429s
    uses: [client-throttled, client-outage]
    judge: {client: bounded}

  - <<: *group
    id: client.exit-status
    title: The exit status tells the truth
    does: Lets the call succeed and fail. The client must exit 0 only when it succeeded.
    why: Schedulers and scripts see only the exit status. A wrong one loses a failure or repeats a success.
    fix: Exit with 0 if the call succeeded, and with another status if it did not.
    saw: it exited with 0 after each success, and with another status after each failure
    uses: [client-succeeds, client-rejected, client-recovers, client-outage]
    judge: {client: exit-status}

  - <<: *group
    id: client.timeout
    title: A stalled attempt is abandoned
    needs: [subject.timeout]
    does: Never answers the first attempt. The client must leave it within twice its timeout.
    why: With no timeout, one silent connection holds the client for ever, and no retry ever happens.
    fix: Put a deadline on each attempt as a whole, and not only on connecting.
    saw: it left an attempt that got no response
    steps:
      - run: [{responses: [stall, success]}]
    judge: {client: timeout}

  - <<: *group
    id: client.request-id
    title: A failure names its request id
    level: should
    does: Makes the client give up. It must print the last response's request id.
    why: The request id is what the provider's support needs to find the call.
    fix: When giving up, print the request id of the last response with the error.
    saw: each time it gave up, it printed the last request id
    uses: [client-rejected, client-outage]
    judge: {client: request-id}

  - <<: *group
    id: client.no-secret-leak
    title: Credentials stay out of output and files
    does: Searches the client's output, HOME and TMPDIR for its secret and tokens, after a success, a 400 and endless 503s.
    why: Output ends up in CI logs and tickets, and files outlive the process. Both have more readers than the secret should.
    fix: Keep secrets and tokens in memory, and mask them in errors and debug output.
    saw: no secret or token was in its output, its HOME or its TMPDIR
    uses: [client-succeeds, client-rejected, client-outage]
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
    steps:
      - run: [{responses: [401, success], revokes_token: true}]
    judge: {client: token-refresh}
