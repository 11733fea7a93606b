shared:
  - &first {call: "${operation}", otherwise: inconclusive}
  - &earlier {lead_up: "${last_state}", otherwise: inconclusive}
  - &last {deliver: "${last_state}", otherwise: inconclusive}
  - &before {signal: before}
  - &absent {signal: absent}
  - &after {signal: after}
  - &again {signal: again}
  - &duplicate {deliver: "${last_state}", expect: {outcome: any}}
  - &forged {deliver: "${last_state}", forge: wrong-secret}

# A check's `causes` stand in for its own for, needs, control and steps. One for: operation takes the first that fits.
recordings:
  - id: replay
    for: operation
    needs: [subject.idempotency]
    control: request-works
    steps: [*before, *first, *absent, *first, *after, *first, *again]
  - id: duplicate
    for: receiver
    control: events-take-effect
    steps: [*earlier, *before, *last, *absent, *duplicate, *after, *duplicate, *again]
  - id: rejected
    for: receiver
    control: events-take-effect
    steps: [*earlier, *before, *forged, *after, *forged, *again, *last, *absent]
  - id: retry
    for: sender
    needs: [{when: sender-retries, wants: max_attempts over 1}]
    control: events-come
    steps: [*before, {listen: [500, 200], awaits: retry, otherwise: inconclusive}, *after]
  - id: transition
    for: operation
    needs: [subject.lifecycle, subject.lifecycle.settles_within|subject.actions]
    control: request-works
    steps: [*before, *first, {follow: moved, otherwise: inconclusive}, *after]

  # What logs.no-secrets causes before it searches the log.
  - id: own-call
    for: operation
    control: sample-bad-credentials
    steps: [*first, {log: no-secrets}]
  - id: own-event
    for: receiver
    steps: [*earlier, {<<: *forged, expect: {outcome: any}}, *last, {log: no-secrets}]
  - id: own-error
    for: operation
    needs: [refusal]
    control: request-works
    cases: refusal
    steps:
      - {call: "${operation}", as: "${case.as}", key: "${case.key}", encode: "${case.encode}", edit: "${case.edits}", expect: {outcome: any}}
      - log: no-secrets
  - id: own-delivery
    for: sender
    steps: [{listen: [500, 200], awaits: retry, otherwise: stop}, {log: no-secrets}]

checks:
  - id: logs.request-id
    title: A request id leads to the log
    for: operations
    level: must
    needs: [logs, request_id, refusal]
    control: request-works
    does: Causes a success and an error. The request id of each must show in the log.
    why: The id that a caller quotes is of no use unless a search of the log finds it.
    fix: Put the request id in the logger's context, and write a line for every response, errors too.
    saw: the request ids of a success and of an error were in the log
    cases: refusal
    steps:
      - *first
      - call: "${operation}"
        as: ${case.as}
        key: ${case.key}
        encode: ${case.encode}
        edit: ${case.edits}
        expect: {outcome: failure}
        otherwise: inconclusive
        says: no error could be caused
      - log: request-ids

  - id: logs.signals
    title: Replays, duplicates, rejections, retries and transitions are logged
    for: logs
    level: must
    does: Causes each declared signal. A line that matches its pattern, and holds the key or the id, must show in the log, and not for a plain request.
    why: When money is in dispute, these lines are the record of what was done and what was not.
    fix: Write one line for each, with the key, the event's id or the resource's id in it.
    saw: causing the signal wrote its line
    causes: signals

  - id: logs.no-secrets
    title: The log holds no secret
    for: logs
    level: must
    turn: 3
    needs: [auth|identities|receiver.signature|sender.signature]
    does: After all other checks, causes a success, refusals, a genuine and a forged event, and a failed delivery. Then it searches what the run caused to be logged for credentials and signing secrets.
    why: Many more people and systems can read the log than may hold a credential.
    fix: Log named fields, never whole headers or settings, and mask credentials in the logger.
    saw: the log held no credential or signing secret
    causes: [own-call, own-error, own-delivery, own-event]
    steps: [{log: no-secrets}]
