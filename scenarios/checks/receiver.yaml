shared:
  - &group {for: receiver, level: must, control: events-take-effect}
  - &earlier {lead_up: "${last_state}", otherwise: inconclusive, says: an earlier event of the sequence did not get a 2xx}
  - &before-case {<<: *earlier, lead_up: "${case.state}"}
  - &forgery {deliver: "${case.state}", forge: "${case.forge}", change: "${case.change}", age: "${case.age}", expect: {outcome: any}}
  - &again {deliver: unacknowledged, expect: {outcome: any}}
  - &takes-effect {probe: receiver.effects-or-state, expect: {value: {ge: 1}}, final: false}
  - &ends-last {probe: receiver.in-last-state, expect: {value: 1}}
  - &no-effect {probe: receiver.effects-or-state, expect: {value: 0}}
  - &once {probe: receiver.effects, expect: {value: 1}}
  - &genuine
    - {lead_up: "${last_state}", not_there_yet: true, says: a genuine event did not get a 2xx}
    - &last {deliver: "${last_state}", says: a genuine event did not get a 2xx}
    - {<<: *takes-effect, says: a genuine event took no effect}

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
    does: Delivers events with no signature, an empty one, another secret's, half of the right one, junk, non-ASCII text, altered bytes, and genuine headers over another body. None may take effect.
    why: The endpoint is public, so only the signature keeps a stranger from marking an order as paid.
    fix: Before anything else, compute the signature and compare all of it in constant time. If it signs a digest, compare that with the body. Refuse when it is absent.
    saw: no forged event took effect
    cases: forgeries
    steps:
      - *before-case
      - *forgery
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
      - *before-case
      - {<<: *forgery, expect: {outcome: refused}, says: a forged event did not get a 4xx}

  - <<: *group
    id: receiver.unsigned-state
    title: A state that the signature leaves out is not trusted
    control: events-reach-state
    needs: [{when: promotions, wants: a state or a type outside the signed bytes}, subject.state, two-states]
    does: Signs an earlier event, and then changes its unsigned fields and headers to those of the last state. The receiver must not reach that state.
    why: Whoever has seen one genuine event can change its unsigned fields and headers, and turn a pending order into a paid one.
    fix: Go by the signed fields, or fetch the state from the provider before acting.
    saw: an event changed after signing did not lead to the last state
    cases: promotions
    steps:
      - {<<: *earlier, lead_up: "${case.next}"}
      - {deliver: "${case.state}", anew: "${case.anew}", change: promoted, expect: {outcome: any}}
      - {probe: receiver.in-last-state, expect: {value: 0}, says: a state that was changed after signing was believed}

  - <<: *group
    id: receiver.stale
    title: An old signature does nothing
    needs: [signed-timestamp]
    does: Delivers an event whose correct signature is twice tolerance and a minute old, and if the contract states tolerance, one that is a minute past it. Neither may take effect.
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
    does: Delivers events signed well past tolerance and a day ahead, and ones whose timestamp is a word or NaN. None may take effect.
    why: Such a timestamp never grows old, so the event can be replayed long after.
    fix: Parse the timestamp strictly, and apply the tolerance in both directions.
    saw: events with a future or a malformed timestamp had no effect
    cases: bad-times
    steps:
      - *earlier
      - {deliver: "${last_state}", ahead: "${case.ahead}", timestamp: "${case.timestamp}", expect: {outcome: any}}
      - {<<: *no-effect, says: an event with a bad timestamp was accepted}

  - <<: *group
    id: receiver.raw-body
    title: The signature is checked over the raw bytes
    needs: [signed-body]
    does: Delivers genuine events with odd spacing and escapes, with raw UTF-8, and in two pieces that cut a character. Each must get a 2xx and take effect.
    why: Parsing or decoding a body changes its bytes, so genuine events fail once a name has an accent.
    fix: &raw-fix Collect the whole body as bytes, and verify it before anything decodes, trims or parses it.
    saw: genuine events with odd spacing and escapes, with raw UTF-8 and in two pieces were accepted
    cases:
      - {title: odd spacing and escapes, encode: odd, change: null, split: false, control: []}
      - title: raw UTF-8
        encode: null
        change: utf8
        split: false
        # The text goes into a member of its own, unless the event has some.
        control: &takes-one-more-member
          - {<<: *earlier, intent: twin}
          - deliver: ${last_state}
            intent: twin
            change: ascii-twin
            otherwise: inconclusive
            says: &no-room the receiver takes no unknown member, so UTF-8 was not tried; put a name with an accent in receiver.event
          - {<<: *takes-effect, intent: twin, otherwise: inconclusive, says: *no-room}
      - {title: two pieces that cut a character, encode: null, change: utf8, split: true, control: *takes-one-more-member}
    steps:
      - ${case.control}
      - *earlier
      - {deliver: "${last_state}", encode: "${case.encode}", change: "${case.change}", split: "${case.split}", says: a genuine event was refused for how its body was written}
      - {<<: *takes-effect, says: a genuine event got a 2xx and was dropped for how its body was written, fix: *raw-fix}

  - <<: *group
    id: receiver.rotation
    title: One good signature among several is enough
    level: should
    needs: [signature-list]
    does: Delivers events with a good signature before a bad one, after it, and between two. Each must take effect.
    why: While a secret is rotated, the provider signs with the old and the new one, in any order.
    fix: &rotation-fix Split the list, and accept the event if any of its signatures matches.
    saw: a good signature was accepted before, after and between bad ones
    cases:
      - {title: the good one first, forge: good-then-bad}
      - {title: the good one last, forge: bad-then-good}
      - {title: the good one between two bad ones, forge: good-in-middle}
    steps:
      - *earlier
      - {deliver: "${last_state}", forge: "${case.forge}", expect: {outcome: success}, says: a good signature beside a bad one was refused}
      - {<<: *takes-effect, says: an event with a good signature beside a bad one took no effect, fix: *rotation-fix}

  - <<: *group
    id: receiver.duplicate
    title: An event that comes again acts once
    needs: [subject.effects]
    does: Delivers an event three times, each signed anew, and once more after other events. Each must get a 2xx. The last event of sequence must take effect once, and the first at most once.
    why: Providers deliver at least once, and keep trying until they get a 2xx.
    fix: Record the event's id in the same transaction as its effect, and answer 2xx for an id that is already there.
    saw: an event that came four times got a 2xx each time and took effect once
    cases: repeats
    steps:
      - *before-case
      - {deliver: "${case.state}", repeat: 3, says: a repeated event did not get a 2xx}
      # A receiver may remember only its latest event, or the resource's.
      - {<<: *earlier, intent: other}
      - {<<: *last, intent: other, otherwise: inconclusive}
      - {<<: *takes-effect, intent: other, otherwise: inconclusive, says: a genuine event took no effect}
      - {deliver: "${first_state}", expect: {outcome: any}}
      - {deliver: "${case.state}", says: a repeated event did not get a 2xx}
      - {probe: receiver.effects, expect: {value: {ge: "${case.least}", le: 1}}, says: four deliveries of one event did not take effect exactly once}

  - <<: *group
    id: receiver.concurrent
    title: Copies of an event that arrive together act once
    needs: [subject.effects]
    does: Releases limits.duplicates copies of an event at one instant, in three rounds. The last event of sequence must take effect once, and the first at most once.
    why: A provider that times out sends the event again while the first delivery is still being handled.
    fix: Take the event's id with a single atomic insert, such as on a unique index, before acting.
    saw: in three races, the copies took effect once
    cases: repeats
    rounds: 3
    steps:
      - *before-case
      - {deliver: "${case.state}", repeat: "${contract.limits.duplicates}", together: true, name: race, expect: {outcome: any}}
      - *again
      - {probe: receiver.effects, expect: {value: {ge: "${case.least}", le: 1}}, says: copies of one event that were released together did not take effect exactly once}

  - <<: *group
    id: receiver.poison
    title: A forged event does not block the genuine one
    needs: [subject.effects]
    does: Delivers a forged, an unsigned or an old event, and then the genuine one with the same id. That must take effect.
    why: If ids are recorded before the signature is checked, a stranger can make you drop genuine events as duplicates.
    fix: &poison-fix Verify the signature and the timestamp first, and record the id only after that.
    saw: the genuine event took effect after a forged one with its id
    cases: poisons
    steps:
      - *earlier
      - *forgery
      - {deliver: "${last_state}", expect: {outcome: any}}
      - {<<: *takes-effect, says: a forged event kept the genuine one with its id from taking effect, fix: *poison-fix}

  - <<: *group
    id: receiver.out-of-order
    title: Events in any order end in the right state
    control: events-reach-state
    needs: [subject.state, two-states]
    does: Delivers sequence in up to 24 orders, also with versions that go from 9 to 10. Each must end in the last state.
    why: Retries and parallel deliveries shuffle events, so the one that comes last may be the oldest.
    fix: Apply an event only if its version, compared as a number, or its state is further on than the one stored. Keep an early event, or refuse it so that it comes again.
    saw: each order of the events that was tried ended in the last state
    cases: orders
    steps:
      - ${case.steps}
      - *again
      - {<<: *ends-last, says: events out of order did not end in the last state}

  - <<: *group
    id: receiver.race
    title: Different events that arrive together end in the right state
    control: events-reach-state
    needs: [subject.state, two-states]
    does: Releases the events of sequence at one instant, in several rounds, and delivers the refused ones again in order. Each round must end in the last state.
    why: Providers deliver in parallel. Two handlers that both read the old state both write, and the slower one wins.
    fix: Compare and store the state in one step, by a conditional update or under a lock on the resource. Refuse an event that must wait, so that it comes again.
    saw: events that were released together ended in the last state
    rounds: 3
    cases: event-races
    steps:
      - {<<: *earlier, lead_up: "${case.first}"}
      - race: ${case.steps}
      - *again
      - {<<: *ends-last, says: events that were released together did not end in the last state}

  - <<: *group
    id: receiver.same-time
    title: Events with one timestamp end in the right state
    level: should
    control: events-reach-state
    needs: [subject.state, two-states, {when: ties, wants: a time in event}]
    does: Gives all events of sequence one time, and delivers them in order and in reverse. Both must end in the last state.
    why: Timestamps are often whole seconds, and a payment can pass through several states in one.
    fix: Break a tie by the event's version or by how far on its state is, never by which came first or last.
    saw: events with one timestamp ended in the last state, in order and in reverse
    cases: ties
    steps:
      - ${case.steps}
      - *again
      - {<<: *ends-last, says: events with one timestamp did not end in the last state}

  - <<: *group
    id: receiver.batch
    title: Each event of a batch acts once
    needs: [{when: batches, wants: batch}, subject.effects|subject.state]
    does: Delivers three events in one body, also when the middle one came before. Each must take effect once. Where items are signed one by one, a forged one must do nothing.
    why: Batches grow only under load, so a receiver that reads the first item alone works until the busiest day.
    fix: &batch-fix Loop over all items, and look up and record the id of each one by itself.
    saw: each genuine event of a batch took effect, and the probe showed no effect too many
    cases: batches
    steps:
      - *earlier
      - {<<: *earlier, intent: middle}
      - {<<: *earlier, intent: third}
      - ${case.before}
      - {deliver: "${last_state}", with: [middle, third], forged: "${case.forged}", expect: {outcome: "${case.outcome}"}, says: a batch of genuine events did not get a 2xx}
      - ${case.after}
      - {probe: receiver.effects-or-state, intent: middle, expect: {value: "${case.middle_effects}"}, says: "${case.middle_says}", fix: "${case.middle_fix}"}
      - {probe: receiver.effects-or-state, expect: {value: 1}, says: the first event of a batch did not take effect exactly once, fix: *batch-fix}
      - {probe: receiver.effects-or-state, intent: third, expect: {value: 1}, says: the last event of a batch did not take effect exactly once, fix: *batch-fix}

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
      - {<<: *ends-last, says: a later event moved the last state back}

  - <<: *group
    id: receiver.after-failure
    title: An event whose handling failed is not lost
    needs: [subject.effects, hooks.fail_next]
    does: Runs hooks.fail_next and delivers an event, again if it got no 2xx. It must take effect once.
    why: After a 2xx the provider never sends the event again, and after a 5xx it does.
    fix: Record the id and the effect in one transaction, and answer 5xx when that fails.
    saw: after hooks.fail_next, the event took effect once
    steps:
      - *earlier
      - hook: fail_next
      - {deliver: "${last_state}", expect: {outcome: any}}
      - *again
      - {<<: *once, says: an event whose handling failed did not take effect exactly once}

  - <<: *group
    id: receiver.tolerant
    title: Unknown types and fields are accepted
    level: should
    does: Delivers an event of an unknown type, and one with unknown fields. Both must get a 2xx, and the second must take effect.
    why: Providers add both without notice, and switch off an endpoint that keeps failing.
    fix: &tolerant-fix Answer 2xx to a type that you do not handle, and ignore members that you do not know.
    saw: what it could not know got a 2xx
    cases: novelties
    steps:
      - *earlier
      - {deliver: "${last_state}", vars: "${case.vars}", change: "${case.change}", says: a genuine event with something new in it was refused}
      - {<<: *takes-effect, expect: {value: {ge: "${case.effects}"}}, says: an event with unknown fields got a 2xx and was dropped, fix: *tolerant-fix}
