# The rules of `kontrak explore`, which makes their steps. harness/explore judges them.
checks:
  - &rule
    id: explore.keys
    title: A key keeps its outcome, whatever else has happened
    for: history
    level: must
    does: >-
      Under kontrak explore, plays random histories. A key that has succeeded must succeed again, with the same id, and be in flight
      for limits.settle at most. No move may get an undeclared 4xx, or a 5xx that comes back on three repeats.
    why: A caller may retry at any time, also after the resource has moved on. A key that is forgotten by then does its work twice.
    fix: Keep a key's stored response for its whole lifetime, apart from the resource, and look it up before any other rule.

  - <<: *rule
    id: explore.effects
    title: Each request, action and event takes effect once in any history
    does: >-
      Under kontrak explore, counts the effects once a history has settled. The request must have one, an action one for each key
      that succeeded, and an event at most one, or exactly one if it moved the state.
    why: A retry after a hang-up, or an event that comes again after a later one, is how money moves twice.
    fix: Record the key, or the event's id, in the transaction that has the effect, and keep it whether or not the caller is still there.

  - <<: *rule
    id: explore.states
    title: Some order of the moves explains every response and the final state
    does: >-
      Under kontrak explore, looks for an order of a history's moves, consistent with their times, in which the lifecycle, each
      action's from, to and at_most, and the versions explain every success, every conflict and the final state.
    why: Two writes that each see the state before the other can both win, and leave a resource in a state that no order allows.
    fix: Read the state, check it and write it under one lock or one conditional write, on every path, webhooks and replays too.

  - <<: *rule
    id: explore.invariants
    title: The operation's invariants hold after any history
    does: Under kontrak explore, plays the operation's invariants once a history has settled.
    why: Some rules, such as a balance that never falls below zero, break only after several correct-looking moves.
    fix: Follow the history, and find the move that writes from a stale or partial view of the resource.
