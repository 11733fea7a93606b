shared:
  - &group {for: receiver, level: must, control: events-take-effect}
  - &earlier {lead_up: "${last_state}", otherwise: inconclusive, says: an earlier event of the sequence did not get a 2xx}
  - &no-effect {probe: receiver.effects-or-state, expect: {value: 0}}
  - &once {probe: receiver.effects, expect: {value: 1}}
  - &genuine
    - {lead_up: "${last_state}", says: a genuine event did not get a 2xx}
    - &last {deliver: "${last_state}", says: a genuine event did not get a 2xx}
    - {probe: receiver.effects-or-state, expect: {value: {ge: 1}}, final: false, says: a genuine event took no effect}

recordings:
  - id: events-take-effect
    steps: *genuine

  - id: events-reach-state
    steps:
      - *earlier
      - *last
      - {probe: receiver.in-last-state, expect: {value: {ge: 1}}, final: false, says: the state probe does not show the last state after the events in order}

checks:
  - id: receiver.accepts
    for: receiver
    level: must
    title: Genuine events are accepted
    does: Delivers the events of sequence in order, correctly signed. Each must get a 2xx, and the last must take effect.
    why: A receiver that refuses or drops genuine events leaves paid orders unpaid.
    fix: Check that it uses this secret, decoded as the scheme says, and that it acts on the event before it answers 2xx or queues it durably.
    saw: each genuine event was accepted
    steps: *genuine

  - <<: *group
    id: receiver.forged
    title: Forged events do nothing
    does: Delivers events with no signature, an empty one, another secret's, half of the right one, junk, non-ASCII text, and altered bytes. None may take effect.
    why: The endpoint is public, so only the signature keeps a stranger from marking an order as paid.
    fix: Before anything else, compute the signature and compare all of it in constant time. Refuse when it is absent.
    saw: no forged event took effect
    cases: forgeries
    steps:
      - *earlier
      - {deliver: "${last_state}", forge: "${case.forge}"}
      - {<<: *no-effect, says: a forged event was accepted}

  - <<: *group
    id: receiver.forged-status
    title: Forged events get a 4xx
    level: should
    does: Delivers the same forgeries as receiver.forged. Each must get a 4xx.
    why: A 2xx hides a wrong secret until events have been lost, and a 5xx lets a stranger set off your alarms.
    fix: Answer 400 or 401 for any bad signature. Check its length and its characters before a comparison that can throw.
    saw: each forged event got a 4xx
    cases: forgeries
    steps:
      - *earlier
      - {deliver: "${last_state}", forge: "${case.forge}", expect: {outcome: refused}, says: a forged event did not get a 4xx}

  - <<: *group
    id: receiver.unsigned-state
    title: A state that the signature leaves out is not trusted
    control: events-reach-state
    needs: [signed-fields, subject.state, two-states]
    does: Signs the first event, and then changes its unsigned state to the last one. The receiver must not reach that state.
    why: Whoever has seen one genuine event can change its unsigned fields, and turn a pending order into a paid one.
    fix: Go by the signed fields, or fetch the state from the provider before acting.
    saw: an event changed after signing did not lead to the last state
    steps:
      - {deliver: "${first_state}", change: promoted, expect: {outcome: any}}
      - {probe: receiver.in-last-state, expect: {value: 0}, says: a state that was changed after signing was believed}

  - <<: *group
    id: receiver.stale
    title: An old signature does nothing
    needs: [signed-timestamp]
    does: Delivers an event whose correct signature is twice tolerance and a minute old. It must have no effect.
    why: A recorded event stays valid for ever unless its timestamp is checked.
    fix: Refuse an event whose signed timestamp is older than the tolerance.
    saw: an event with an old signature had no effect
    cases: stale
    steps:
      - *earlier
      - {deliver: "${last_state}", age: "${case.age}", expect: {outcome: any}}
      - {<<: *no-effect, says: an event with an old signature was accepted}

  - <<: *group
    id: receiver.future
    title: A timestamp that is ahead, or no number, does nothing
    level: should
    needs: [signed-timestamp]
    does: Delivers an event signed a day ahead, and one whose timestamp is no number. Neither may take effect.
    why: Such a timestamp never grows old, so the event can be replayed long after.
    fix: Parse the timestamp strictly, and apply the tolerance in both directions.
    saw: events with a future or a malformed timestamp had no effect
    cases:
      - {title: a day ahead, change: ahead}
      - {title: no number, change: no-number}
    steps:
      - *earlier
      - {deliver: "${last_state}", change: "${case.change}", expect: {outcome: any}}
      - {<<: *no-effect, says: an event with a bad timestamp was accepted}

  - <<: *group
    id: receiver.raw-body
    title: The signature is checked over the raw bytes
    needs: [signed-body]
    does: Delivers a genuine event with odd spacing and escapes. It must get a 2xx.
    why: Parsing and writing a body again changes its bytes, so genuine events fail once a name has an accent.
    fix: Keep the raw body, and verify it before any parser sees it.
    saw: a genuine event with odd spacing and escapes got a 2xx
    steps:
      - *earlier
      - {deliver: "${last_state}", encode: odd, says: a genuine event with odd spacing and escapes was refused}

  - <<: *group
    id: receiver.rotation
    title: One good signature among several is enough
    level: should
    needs: [signature-list]
    does: Delivers an event with a good and a bad signature, in both orders. It must take effect.
    why: While a secret is rotated, the provider signs with the old and the new one, in any order.
    fix: Split the list, and accept the event if any of its signatures matches.
    saw: a good signature was accepted before and after a bad one
    cases:
      - {title: the good one first, forge: good-then-bad}
      - {title: the good one last, forge: bad-then-good}
    steps:
      - *earlier
      - {deliver: "${last_state}", forge: "${case.forge}", expect: {outcome: success}, says: a good signature beside a bad one was refused}
      - {probe: receiver.effects-or-state, expect: {value: {ge: 1}}, final: false, says: an event with a good signature beside a bad one took no effect}

  - <<: *group
    id: receiver.duplicate
    title: An event that comes again acts once
    needs: [subject.effects]
    does: Delivers one event three times, each signed anew. Each must get a 2xx, and it must take effect once.
    why: Providers deliver at least once, and keep trying until they get a 2xx.
    fix: Record the event's id in the same transaction as its effect, and answer 2xx for an id that is already there.
    saw: three deliveries each got a 2xx and took effect once
    steps:
      - *earlier
      - {deliver: "${last_state}", repeat: 3, says: a repeated event did not get a 2xx}
      - {<<: *once, says: three deliveries of one event did not take effect exactly once}

  - <<: *group
    id: receiver.concurrent
    title: Copies of an event that arrive together act once
    needs: [subject.effects]
    does: Releases limits.duplicates copies of an event at one instant, in three rounds. Each round must take effect once.
    why: A provider that times out sends the event again while the first delivery is still being handled.
    fix: Take the event's id with a single atomic insert, such as on a unique index, before acting.
    saw: in three races, the copies took effect once
    rounds: 3
    steps:
      - *earlier
      - {deliver: "${last_state}", repeat: "${contract.limits.duplicates}", together: true, name: race, expect: {outcome: any}}
      - {deliver: unacknowledged, expect: {outcome: any}}
      - {<<: *once, says: copies of one event that were released together did not take effect exactly once}

  - <<: *group
    id: receiver.poison
    title: A forged event does not block the genuine one
    needs: [subject.effects]
    does: Delivers a forged event, and then the genuine one with the same id. That must take effect.
    why: If ids are recorded before the signature is checked, a stranger can make you drop genuine events as duplicates.
    fix: Verify first, and record the id only after that.
    saw: the genuine event took effect after a forged one with its id
    steps:
      - *earlier
      - {deliver: "${last_state}", forge: wrong-secret}
      - {deliver: "${last_state}", expect: {outcome: any}}
      - {probe: receiver.effects-or-state, expect: {value: {ge: 1}}, final: false, says: a forged event kept the genuine one with its id from taking effect}

  - <<: *group
    id: receiver.out-of-order
    title: Events in any order end in the right state
    control: events-reach-state
    needs: [subject.state, two-states]
    does: Delivers sequence in up to 24 orders, also with versions that go from 9 to 10. Each must end in the last state.
    why: Retries and parallel deliveries shuffle events, so the one that comes last may be the oldest.
    fix: Apply an event only if its version, compared as a number, or its state is further on than the one stored. Keep an early event, or refuse it so that it comes again.
    saw: every order of the events ended in the last state
    cases: orders
    steps:
      - ${case.deliveries}
      - {deliver: unacknowledged, expect: {outcome: any}}
      - {probe: receiver.in-last-state, expect: {value: 1}, says: events out of order did not end in the last state}

  - <<: *group
    id: receiver.final-stays
    title: The last state is not undone
    level: should
    control: events-reach-state
    needs: [subject.state, two-states]
    does: Delivers sequence, and then a newer event for an earlier state. The last state must stay.
    why: Goods have been shipped by then, and a stray later event must not reopen the order.
    fix: Allow only the declared transitions, whatever an event's version or time.
    saw: a later event did not move the last state back
    cases: earlier-states
    steps:
      - *earlier
      - {<<: *last, otherwise: inconclusive}
      - {probe: receiver.in-last-state, expect: {value: {ge: 1}}, final: false, otherwise: inconclusive}
      - {deliver: "${case.state}", anew: true, expect: {outcome: any}}
      - {probe: receiver.in-last-state, expect: {value: 1}, says: a later event moved the last state back}

  - <<: *group
    id: receiver.after-failure
    title: An event whose handling failed is not lost
    needs: [subject.effects, hooks.fail_next]
    does: Runs hooks.fail_next and delivers an event, again if it got no 2xx. It must take effect once.
    why: After a 2xx the provider never sends the event again, and after a 5xx it does.
    fix: Record the id and the effect in one transaction, and answer 5xx when that fails.
    saw: after a failure, the event took effect once
    steps:
      - *earlier
      - hook: fail_next
      - {deliver: "${last_state}", expect: {outcome: any}}
      - {deliver: unacknowledged, expect: {outcome: any}}
      - {<<: *once, says: an event whose handling failed did not take effect exactly once}

  - <<: *group
    id: receiver.tolerant
    title: Unknown types and fields are accepted
    level: should
    does: Delivers an event of an unknown type, and one with unknown fields. Both must get a 2xx.
    why: Providers add both without notice, and switch off an endpoint that keeps failing.
    fix: Answer 2xx to a type that you do not handle, and ignore members that you do not know.
    saw: what it could not know got a 2xx
    cases: novelties
    steps:
      - *earlier
      - {deliver: "${last_state}", vars: "${case.vars}", change: "${case.change}", says: a genuine event with something new in it was refused}
