shared:
  - &group {for: operation, with: lifecycle, level: must, control: request-works, needs: [subject.read]}
  - &first {call: "${operation}", name: first, otherwise: inconclusive}
  - &read {call: "${operation}.read", expect: {outcome: success}, until: "${contract.limits.settle}", otherwise: inconclusive}

recordings:
  - id: own-course
    steps:
      - *first
      - {follow: final, otherwise: stop}
      - follow: onward

  - id: action-course
    needs: [subject.actions]
    cases: allowed-actions
    steps:
      - *first
      - {reach: "${case.from}", otherwise: stop}
      - {call: "${operation}.actions.${case.action}", otherwise: stop}
      - {follow: "${case.then}", otherwise: stop}
      - follow: onward

  - id: request-reads
    steps: [*first, *read]
  - id: birth
    steps: [*first]
  - id: first-read
    needs: [subject.read]
    steps: [*first, {<<: *read, otherwise: stop}]

checks:
  - <<: *group
    id: lifecycle.initial
    title: A new resource is in an initial state
    needs: [subject.request]
    does: Makes a resource. Its state must be one of lifecycle.initial.
    why: Callers write their first branch from the declared states, and have none for another.
    fix: Create the resource in a declared state, or add this one to lifecycle.initial.
    saw: a new resource was in an initial state
    uses: [birth, first-read]
    judge: {states: initial}

  - <<: *group
    id: lifecycle.transitions
    title: States change only as declared
    does: Follows resources by read, on their own and through each action. Each state must be declared and reachable from the one before, and a final one must stay.
    why: Callers ship goods on a final state, and have no code for a step back or a state that nobody named.
    fix: Make every change of state in one place, as an update that is conditional on the state before.
    saw: each state was declared and followed from the one before
    uses: [own-course, action-course]
    judge: {states: transitions}

  - <<: *group
    id: lifecycle.settles
    title: A resource reaches a final state in time
    needs: [subject.lifecycle.settles_within, subject.read]
    does: Makes a resource and polls read. It must be in a final state within settles_within.
    why: A resource that hangs half-way leaves its caller unable to ship or to refund.
    fix: Give each waiting state a deadline, and a job that moves on what is past it.
    saw: a final state came in time
    steps:
      - *first
      - follow: final

  - <<: *group
    id: lifecycle.version
    title: The version rises with each change of state
    needs: [subject.version, subject.read]
    does: Follows resources by read. The version must never fall, and must rise when the state changes.
    why: Callers use the version to tell newer news from older.
    fix: Raise the version in the same update that changes the state.
    saw: the version never fell, and rose when the state changed
    uses: [own-course, action-course]
    judge: {states: version}

  - <<: *group
    id: lifecycle.readable
    title: A new resource can be read
    does: Makes two resources and reads the first. read must return it within limits.settle.
    why: Reading the resource is how a caller recovers from a lost response or a lost webhook.
    fix: Serve the resource by the id that its creation returned, from when that response is sent.
    saw: read returned the resource just made
    steps:
      - *first
      # A read that ignores the id gives the oldest or the newest.
      - {call: "${operation}", intent: later, expect: {outcome: any}}
      - {call: "${operation}.read", expect: {outcome: success}, name: second, until: "${contract.limits.settle}", says: the resource just made could not be read}
    judge: {identity: read}

  - <<: *group
    id: lifecycle.actions
    title: Actions work only from the states that allow them
    control: request-reads
    needs: [subject.actions, subject.read]
    does: Takes each action from the states that allow it, where it must lead to its state, and from each other state that can be reached but its own, where it must get a conflict and change nothing.
    why: Cancelling what has been paid, or saying that it was cancelled when it was not, puts the two sides' books apart.
    fix: Check the state and change it in one conditional update, and answer with a conflict when no row matches.
    saw: each action led to its state, and was refused in the other states that the resource could be kept in
    cases: actions
    steps:
      - *first
      - {reach: "${case.from}", or: "${case.or}", otherwise: inconclusive}
      - call: "${operation}.actions.${case.action}"
        when: ${case.allowed}
        unless_moved: true
        fix: Allow the action in each state of its from, or take that state out of the contract.
      - call: "${operation}.actions.${case.action}"
        when: ${case.refusal}
        expect: {outcome: "${case.refusal}"}
        says: the action did not get a conflict in a state that does not allow it
      - {follow: "${case.then}", says: the action did not leave the resource as it should}

  - <<: *group
    id: lifecycle.race
    title: Of two changes that exclude one another, one wins
    control: request-reads
    needs: [subject.read, {when: rivals, wants: "two actions that exclude one another, or an update"}]
    does: >-
      Releases two actions that exclude one another at one instant, and two updates of one version, in three rounds. At most one may succeed,
      and the resource must end as that one left it.
    why: If a payment and its cancellation both succeed, the customer is told two things, and only one of them is in the books.
    fix: Check the state or the version and change it in one conditional update, or under a lock on the row. Write nothing when no row matches.
    saw: one request of each race succeeded, and its change stood
    cases: rivals
    rounds: 3
    steps:
      - {call: "${operation}", otherwise: inconclusive}
      - {follow: rest, when: "${case.may_rest}", otherwise: inconclusive}
      - &learn {<<: *read, unless_known: true}
      - {reach: "${case.from}", when: "${case.from}", otherwise: inconclusive}
      - race:
          - {call: "${operation}.${case.one.route}", name: "${case.one.name}", expect: {outcome: any}}
          - {call: "${operation}.${case.other.route}", name: "${case.other.name}", edit: "${case.edits}", expect: {outcome: any}}
      - follow: winner

  - <<: *group
    id: lifecycle.stale-update
    title: An update with an old version is refused
    needs: [subject.update, subject.version, subject.read]
    does: Updates a resource, and then updates it with the version from before. That must get a conflict, and leave a resource that does not settle by itself as it was.
    why: Otherwise the later of two writers silently undoes the earlier.
    fix: Put the version in the update's condition, and answer with a conflict when no row matches.
    saw: an update with an old version got a conflict
    cases: stale-update
    steps:
      - *first
      - {follow: rest, otherwise: inconclusive}
      - *learn
      - &current {call: "${operation}.update", unless_moved: true, otherwise: inconclusive, says: an update with the current version did not succeed}
      - {follow: new-version, otherwise: inconclusive, says: an update did not change the version}
      - {call: "${operation}.update", version: stale, edit: "${case.edits}", expect: {outcome: conflict}, says: an update with an old version did not get a conflict}
      - {follow: unchanged, when: "${case.stands_still}", fix: Check the version before anything is written.}
      # The conflict might have been for the state, and not for the version.
      - *read
      - *current
