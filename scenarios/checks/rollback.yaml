shared:
  - &group
    for: operation
    with: rollback
    level: must
    control: steps-apply
    needs: [subject.rollback.compensate, subject.rollback.applied]
  - &fail {call: "${operation}", edit: "${subject.rollback.failing}", name: failing, keeps_id: true, expect: {outcome: any}}
  # Undoing may be done later, and a replica may show steps late.
  - &settle {wait: "${contract.limits.settle}"}

recordings:
  - id: steps-apply
    control: request-works
    steps:
      - {call: "${operation}", otherwise: inconclusive}
      - &applied {probe: "${operation}.applied", expect: {value: {ge: 1}}, final: false, otherwise: inconclusive, says: the applied probe sees no step of an operation that succeeded}

checks:
  - <<: *group
    id: rollback.status
    title: A failure part-way shows as one
    control: request-works
    needs: [subject.read, subject.rollback.failed]
    does: Sends the request with the rollback.failing edits. read must come to show one of rollback.failed, and go on from there only as the lifecycle allows.
    why: A caller that is shown success, or progress for ever, never learns that there is something to undo.
    fix: Catch the failure of any step, and store it as the operation's state.
    saw: an operation that failed part-way read as failed
    steps:
      - *fail
      - {follow: failed, says: an operation that was made to fail part-way did not read as failed}
      - {follow: own-way, says: an operation that had read as failed went on to a state that cannot follow, fix: Stop at the step that fails. Write each state only if the one before is as expected.}

  - <<: *group
    id: rollback.compensates
    title: Compensation undoes every step
    does: Makes the operation fail part-way, and compensates it twice. No step may stand after either time.
    why: What is left standing is half a customer, and compensation is itself retried.
    fix: Record each step as it is applied, and undo by that record, so that a second time finds nothing to do.
    saw: compensating once, and again, left nothing applied
    steps:
      - *fail
      - {follow: failed, otherwise: inconclusive, says: the operation did not fail as rollback.failing says}
      - {call: "${operation}.rollback.compensate", otherwise: inconclusive}
      - *settle
      - {probe: "${operation}.applied", expect: {value: {le: 0}}, says: steps still stood after compensating}
      - {call: "${operation}.rollback.compensate", expect: {outcome: any}}
      - *settle
      - {probe: "${operation}.applied", expect: {value: {le: 0}}, says: steps stood after compensating a second time}
      - {probe: "${operation}.applied", expect: {value: {ge: 0}}, final: false, says: compensating undid more steps than had been applied}

  - <<: *group
    id: rollback.spares-success
    title: Compensation leaves a success alone
    does: Compensates an operation that succeeded. All of its steps must still stand.
    why: A caller that timed out compensates to be safe, often just after the operation has gone through.
    fix: Check the operation's state under the same lock as the undoing, and refuse or do nothing if it succeeded.
    saw: compensating a success undid nothing
    steps:
      - {call: "${operation}", otherwise: inconclusive}
      - {follow: succeeded, otherwise: inconclusive}
      - *applied
      - *settle
      - {probe: "${operation}.applied", expect: {value: {ge: 0}}, final: false, into: standing}
      - {call: "${operation}.rollback.compensate", expect: {outcome: [success, conflict, invalid]}, otherwise: inconclusive}
      - *settle
      - {probe: "${operation}.applied", expect: {value: {ge: "${standing}"}}, says: compensating an operation that had succeeded undid some of it}
