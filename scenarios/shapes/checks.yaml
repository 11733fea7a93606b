outcome_name:
  is: word
  one_of: [success, replay, in_flight, mismatch, missing, limited, malformed, invalid, unauthenticated, forbidden, not_found, conflict]
  built_in: [any, refused, failure, same-failure]
tally_name:
  is: word
  pattern: '[1-5](\d\d|xx)|[a-z_]+'
  wants: a status, a class such as 2xx, or an outcome
expect:
  is: response
  keys:
    outcome: {any: [outcome_name, {list: outcome_name, not_empty: true}], doc: "The contract's outcomes that fit, by name."}
    tally: {each: matcher, names: tally_name, not_empty: true, doc: "How many responses have each status, class or outcome."}
    body: {is: matcher, doc: "A matcher for the body as text."}
    schema: {is: schema, doc: "A JSON Schema for the body."}
probe_expect:
  keys:
    value: {is: matcher, required: true, doc: "A matcher for the probe's reading."}
named_probe: {any: [word, counting_probe], wants: "OPERATION.effects, receiver.effects, receiver.state, or a probe"}
hook_name: {is: word, one_of: [restart, crash, drain, fail_next]}
forgery:
  is: word
  one_of: [missing, empty, blank, wrong-secret, altered, half, junk, non-ascii, good-then-bad, bad-then-good, good-in-middle]
idempotency_key: {is: header_value}
resource_version: {is: word, one_of: [stale]}
pause: {is: text, fixed: true, pattern: 'retry-after|[\d.]+\w*', wants: "a duration, such as 250ms or 5s, or retry-after"}
step: {type: any, compiled: true}
steps: {list: step, not_empty: true}
# What the templates of a step may name: always, once its intent has a resource, and in a delivery.
in_step: {late: [{is: in_intent}, key, n]}
with_resource: {late: [id, version]}
in_built_in_step: {late: [succeeded, resources]}

check:
  keys:
    id: {is: word, pattern: '[^\x00-\x20]+', wants: a name with no space, required: true, doc: "Its name in reports and flags."}
    title: {is: word, doc: "What it shows; its id unless given."}
    level: {is: level, default: must, doc: "Whether a failure fails the run or warns."}
    checklist: {list: checklist_item, doc: "The checklist items that it counts for."}
    why: {is: text, doc: "Why it matters, for reports."}
    fix: {is: text, doc: "How to fix a failure, for reports."}
    rounds: {is: count, max: 10000, wants: a whole number from 1 to 10000, doc: "How many times the steps are played, with fresh intents."}
    cases: {list: {each: {type: any, compiled: true}, names: variable}, not_empty: true, doc: "The steps are played for each, with its values as case.NAME."}
    history: {is: boolean, doc: "Whether its calls and deliveries are also judged by the rules of explore."}
    steps: {is: steps, required: true, doc: "What it does, in order."}
    finally: {list: step, doc: "Steps that run whatever happened."}
checks: {list: check, append: true, rule: checks}
