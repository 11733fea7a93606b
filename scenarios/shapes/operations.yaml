# What the templates of anything that is sent for an intent may name.
in_intent: {late: [ref, callback_url, uuid(), now()]}
hook: {is: action, late: [{is: in_intent}]}

idempotency:
  wants: false or a mapping
  any:
    - off
    - keys:
        key: {is: request_location, also: [none], default: {header: Idempotency-Key}, doc: "Where a request carries its key; none if identical copies are told apart without one."}
        format: {is: word, one_of: [uuid, digits, alphanumeric], default: uuid, doc: "What keys are made of."}
        failures: {is: word, one_of: [any, released], default: any, doc: "With released, a failure frees its key; with any, the error may be stored."}
        replayed_mismatch: {is: word, one_of: [fail, warn], default: fail, doc: "What it is to replay a changed payload in place of refusing it."}
        quoted: {is: boolean, default: false, doc: "Whether the key is sent in double quotes."}
        required: {is: boolean, default: false, doc: "Whether a request with no key is refused."}
        max_length: {is: count, max: 65536, wants: a whole number from 1 to 65536, doc: "The longest key that is taken."}
        ttl: {is: period, doc: "How long a key is remembered."}
        lease: {is: period, doc: "How long a request that died may hold its key; 30s unless given."}
        replay: {is: outcome, doc: "The response to a duplicate, if its status differs from the first."}
        marker: {is: location, doc: "Something that only a replay has."}
        volatile: {list: jsonpath, doc: "Parts of the body that a replay may change."}
        mismatch: {is: outcome, default: [400, 409, 422], doc: "The response to a used key with another payload."}
        in_flight: {is: outcome, default: 409, doc: "The response while the first copy is still running."}
        missing: {is: outcome, default: 400, doc: "The response when a required key is left out."}

lifecycle:
  wants: false or a mapping
  any:
    - off
    - rule: lifecycle
      keys:
        initial: {is: words, required: true, doc: "The states that a new resource may be in."}
        transitions: {each: {list: word}, names: word, default: {}, doc: "The states that may follow each state."}
        final: {list: word, doc: "The states that stay; unless given, those that nothing follows."}
        settles_within: {is: period, doc: "How soon a resource reaches a final state by itself."}

about_resource: &about_resource {late: [{is: in_intent}, key, id, version], sees: [setup, capture]}
operation:
  rule: operation
  keys:
    setup: {is: actions, late: [{is: in_intent}], doc: "What must exist before the request, made once for each intent."}
    request: {is: request, required: true, late: [{is: in_intent}, key], sees: [setup], doc: "The write under test."}
    success: {is: outcome, default: 2xx, doc: "The response when it works."}
    id: {is: location, default: $.id, doc: "Where a response has the resource's id."}
    state: {is: location, default: $.status, doc: "Where a response has the resource's state."}
    version: {is: location, doc: "Where a response has the resource's version."}
    failed: {is: words, needs: read, doc: "The states that tell the caller that nothing happened."}
    capture: {is: captures, doc: "More variables, from the responses to request and read."}
    vary: {is: edits, late: [{is: in_intent}, key], sees: [setup], doc: "Other valid values for the body, tried one at a time."}
    trust_responses: {is: boolean, doc: "Goes over the top-level setting."}
    effects: {is: effects, late: [{is: in_intent}, key, id], sees: [setup, capture], doc: "Counts how often an intent took effect."}
    read: {<<: *about_resource, is: request, doc: "Fetches the resource."}
    update: {<<: *about_resource, is: request, doc: "Changes the resource, if its version is current."}
    cleanup: {<<: *about_resource, is: action, doc: "Removes a resource that the run made."}
    idempotency: {is: idempotency, doc: "Goes over the top-level section; false turns it off."}
    lifecycle: {is: lifecycle, doc: "Stands in for the top-level section; false turns it off."}
    request_schema: {is: schema, doc: "The JSON Schema of the request's body."}
    response_schema: {is: schema, doc: "The JSON Schema of a success."}
    actions:
      doc: "Requests that move the resource to another state, by name."
      sees: [setup, capture]
      names: word
      each:
        keys:
          request: {is: request, required: true, late: [{is: in_intent}, key, id, version], doc: "What to send."}
          from: {is: words, required: true, doc: "The states in which it is allowed."}
          to: {is: word, doc: "The state that it leads to, if it changes that."}
          at_most: {is: count, doc: "How often it may succeed on one resource."}
          effects: {is: effects, late: [{is: in_intent}, id], doc: "Counts how often it took effect on the resource."}
    invariants: {each: steps, names: word, doc: "Steps that must hold once a history has settled, by name."}
    rollback:
      doc: "How the operation is undone when it fails part-way."
      sees: [setup, capture]
      keys:
        failing: {is: edits, required: true, late: [{is: in_intent}, key], doc: "Edits that make it fail part-way."}
        failed: {is: words, doc: "The states that show such a failure."}
        compensate: {is: action, late: [{is: in_intent}, key, id, version], doc: "Undoes what was done."}
        applied: {is: probe, late: [{is: in_intent}, key, id, version], doc: "Counts the steps that still stand."}
