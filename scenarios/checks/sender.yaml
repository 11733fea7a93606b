shared:
  - &group {for: sender, level: must, control: events-come}
  - &retries {when: sender-retries, wants: max_attempts over 1}

recordings:
  - id: events-come
    control: request-works
    steps: [&first {listen: [200], awaits: first}]
  - id: all-accepted
    steps: [{listen: [200], calls: 2}]
  - id: after-500
    steps: [{listen: [500, 200], awaits: retry}]
  - id: after-two-500s
    steps: [{listen: [500, 500, 200], awaits: retry}]
  - id: after-503
    steps: [{listen: [503, 200], awaits: retry}]
  - id: after-302
    steps: [{listen: [302, 200], awaits: retry}]
  - id: after-307
    steps: [{listen: [307, 200], awaits: retry}]
  - id: endless-500s
    steps: [{listen: [500], awaits: silence}]
  - id: non-ascii-text
    cases: non-ascii-text
    steps: [{listen: [200], edit: "${case.edits}", awaits: first}]
  - id: after-drop
    steps: [{listen: [drop, 200], awaits: retry}]
  - id: all-202
    steps: [{listen: [202]}]
  - id: all-204
    steps: [{listen: [204]}]

checks:
  - <<: *group
    id: sender.delivers
    title: The operation causes an event
    control: request-works
    does: Calls the operation and listens. An event must come within retry.within.
    why: Subscribers do nothing until they are told.
    fix: Write the event to an outbox in the operation's own transaction, and deliver from there. Check that the target can reach listen.public_url.
    saw: an event came
    steps: [*first]

  - <<: *group
    id: sender.signature
    title: Every attempt is signed
    needs: [sender.signature]
    does: Verifies every attempt over its raw bytes, retries too, and the events of requests with non-ASCII text in each string. A signed timestamp must be within tolerance.
    why: A receiver that verifies drops every event whose signature or timestamp is off.
    fix: Sign the very bytes that are sent, with the current secret and a fresh timestamp, on each attempt.
    saw: every attempt verified over its raw bytes
    uses: [all-accepted, after-two-500s, after-drop, non-ascii-text]
    judge: {deliveries: signature}

  - <<: *group
    id: sender.envelope
    title: Every event has the declared fields, and an id of its own
    does: Calls the operation twice. Every event must have each declared field, and different events different ids.
    why: Receivers drop duplicates by the id, and put events in order by the rest.
    fix: Build all events in one place, and draw a new id for each.
    saw: every event had each field, and ids differed
    uses: [all-accepted]
    judge: {deliveries: envelope}

  - <<: *group
    id: sender.retries
    title: A failed delivery is tried again
    needs: [*retries]
    does: Answers an event with a 500 and another with a 503, and drops the connection of a third. Each must come again.
    why: Receivers are down now and then, and an event that is not sent again is lost.
    fix: Queue the event again after any 5xx, timeout or broken connection.
    saw: the event came again after a 500, a 503 and a dropped connection
    uses: [after-500, after-503, after-drop]
    judge: {deliveries: retries}

  - <<: *group
    id: sender.stable-id
    title: A retry keeps the event's id
    does: Makes events fail once and twice. Each retry must have the first attempt's id.
    why: A retry under a new id cannot be told from a new event, and acts twice.
    fix: Give the event its id when it is made, not when it is sent.
    saw: every attempt of an event had the same id
    uses: [after-two-500s, after-drop]
    judge: {deliveries: stable-id}

  - <<: *group
    id: sender.backoff
    title: Retries wait
    alone: true
    does: Answers 15 events with endless 503s. For three or more, the last gap must be at least min_delay. So with endless dropped connections, if it retries those.
    why: Retries with no pause use up their attempts within one outage, and keep the receiver down.
    fix: Wait longer before each attempt, with some randomness.
    saw: the last gaps were at least min_delay
    cases:
      - {title: endless 503s, responses: [503], if_silent: inconclusive}
      # By now the sender may have switched the subscription off.
      - {title: endless dropped connections, responses: [drop], if_silent: skip}
    steps: [{listen: "${case.responses}", calls: 15, awaits: exhaustion, otherwise: "${case.if_silent}"}]
    judge: {gaps: backoff}

  - <<: *group
    id: sender.bounded
    title: Retries end
    # A sender may switch off a subscription that has failed to the end.
    turn_if_alone: 2
    does: Answers an event with endless 500s. It may come max_attempts times at most, and not after a stated within. The watch goes on past within, for twice the last gap and a second.
    why: Events for a dead endpoint otherwise pile up until they crowd out the live ones.
    fix: Count the attempts and their time, and park the event when either runs out.
    saw: the attempts ended, and no event had more than max_attempts
    uses: [endless-500s]
    judge: {deliveries: bounded}

  - <<: *group
    id: sender.stops
    title: Any 2xx ends the attempts
    level: should
    needs: [*retries]
    does: Answers events with 200, 202 and 204. None may come again.
    why: Receivers that queue their work answer 202 or 204, and would get every event many times.
    fix: Take any status from 200 to 299 as delivered.
    saw: a 200, a 202 and a 204 each ended the attempts
    uses: [all-accepted, all-202, all-204, after-500]
    judge: {deliveries: stops}

  - <<: *group
    id: sender.no-redirect
    title: A redirect is not followed
    level: should
    does: Answers events with a 302 and a 307 to another path of the listener. No request may come there.
    why: A subscriber could otherwise steer your signed requests at your own internal hosts.
    fix: Turn off redirects in the HTTP client, and take a 3xx as a failed attempt.
    saw: neither a 302 nor a 307 was followed
    uses: [after-302, after-307]
    judge: {deliveries: no-redirect}

  - <<: *group
    id: sender.history
    title: Events and reads tell the same story
    needs: [sender.event.state, subject.lifecycle, subject.read]
    does: Sorts a resource's events by version or time. Each state must follow from the one before, and read must not be behind the last.
    why: A receiver that is told of a state fetches the resource, and must not find an older one.
    fix: Take the event's state and version from the committed row, and send it only after the commit.
    saw: the events followed the lifecycle, and read was not behind them
    steps:
      - {listen: [200], otherwise: inconclusive}
      - {follow: announced, says: read is behind an event that was sent}
    judge: {deliveries: history}

  - <<: *group
    id: sender.timeout
    title: An attempt with no response is given up
    needs: [sender.timeout]
    # A held delivery may hold up those of other checks.
    alone: true
    does: Holds an attempt and never answers. The sender must close it within twice sender.timeout, and try again unless max_attempts is 1.
    why: One receiver that hangs otherwise ties up a worker for good, and in the end all of them.
    fix: Set a timeout on the whole attempt, close the connection when it passes, and queue the event again.
    saw: it left an attempt that got no response, and made any retry that it promises
    steps: [{detain: timeout}]

  - <<: *group
    id: sender.non-blocking
    title: The operation does not wait for its webhook
    level: should
    alone: true
    does: Holds the operation's deliveries. It must respond before kontrak answers them, and before the sender leaves them.
    why: A slow subscriber otherwise makes your own API slow, and its callers time out and retry.
    fix: Write the event to an outbox, respond, and deliver from a worker.
    saw: the operation responded while its delivery had no response
    steps: [{detain: non-blocking}]

  - <<: *group
    id: sender.after-commit
    title: An event comes only once its state can be read
    level: should
    needs: [subject.read]
    rounds: 3
    does: Sends read as each event arrives, before answering it. It must find the resource, in the event's state or a later one.
    why: A subscriber fetches the resource at once, and finds nothing or an older state. If the transaction then fails, the event was false.
    fix: Send the event after the commit, and serve read from where the commit shows.
    saw: read, sent as each event arrived, found the resource and was not behind the event
    steps: [{detain: after-commit}]

  - <<: *group
    id: sender.fresh-timestamp
    title: A retry is signed anew
    level: should
    turn_if_alone: 2
    needs: [{when: sender-signs-timestamp, wants: a scheme that signs a timestamp}]
    does: Answers an event with endless 500s. A retry that comes 2 s or more after an attempt must have a newer signed timestamp.
    why: After an outage longer than the receiver's tolerance, every retry is refused as stale.
    fix: Take the timestamp and sign when each attempt is sent, not when the event is queued.
    saw: each retry that came 2 s or more after an attempt had a newer signed timestamp
    uses: [endless-500s]
    judge: {deliveries: fresh-timestamp}
