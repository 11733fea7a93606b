# Only built-in checks, and their recordings, have what follows.
encoding: {is: word, one_of: [reordered, spaced, odd, broken]}
jsonpaths: {list: jsonpath}
otherwise: {is: word, one_of: [inconclusive, stop, skip]}
state_or_states: {any: [word, {list: word}]}
intent_traits:
  keys:
    as: word
    operation: word
    key_length: count
    ref_of: word
    key_of: word
    key_near: word
built_in_check:
  is: check
  keys:
    does: {is: word, doc: "What it sends and wants, for explain."}
    saw: {is: word, doc: "The message when it passes."}
    for: {is: word, one_of: [operation, operations, rate_limit, receiver, sender, client, dependencies, logs, metrics, history], doc: "What it is about."}
    with: {is: word, doc: "The section that an operation must have."}
    needs: {list: {any: [word, {keys: {when: {is: word, required: true}, wants: {is: word, required: true}}}]}, doc: "What the contract must give; see harness/script/needs.c."}
    alone: {is: boolean, doc: "Whether nothing else runs beside it."}
    turn: {is: natural, max: 3, doc: "It runs after the checks of lower turns."}
    turn_if_alone: {is: natural, max: 3, doc: "Its turn if it has to run alone."}
    causes: {any: [word, words], doc: "Recordings whose steps stand in for its own, or signals for one for each."}
    control: {is: word, doc: "The recording that must pass first."}
    uses: {is: words, doc: "Recordings to judge."}
    cases: {any: [word, {list: step}], doc: "A generator of harness/cases, or a list."}
    intents: {each: step, doc: "How its named intents differ from fresh ones, as intent_traits."}
    judge: {each: value, doc: "A judge of harness/judges, and its rule."}
    watch: {each: value, doc: "A watcher of harness/judges, and its rule."}
    steps: {list: step}
