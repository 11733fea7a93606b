with_event: &about_event
  sees: [setup, operation, states]
  late: &event
    - {is: in_intent}
    - [event_id, event_type, state, version, resource_id, occurred_at, occurred_unix]
    - occurred(text)
    - occurred(text,utc_offset)
receiver:
  rule: receiver
  exactly_one: [path, url]
  keys:
    path: {is: path, doc: "Where events go, under base_url."}
    url: {is: url, doc: "Where events go, in full."}
    signature: {is: signature, required: true, doc: "How events are signed."}
    tolerance: {is: period, default: 5m, doc: "How old a signed timestamp may be. If it is given, an event a minute older must do nothing."}
    operation: {is: word, doc: "The operation that makes the resource that events are about, in place of setup."}
    setup: {is: actions, late: [{is: in_intent}], doc: "Makes the resource that events are about."}
    sequence: {is: words, default: [done], doc: "The resource's states, in their true order."}
    states:
      doc: "More about a state of sequence."
      default: {}
      sees: [setup, operation]
      names: word
      each:
        keys:
          type: {is: word, doc: "The type of its event; the state's name unless given."}
          stored: {is: matcher, late: *event, sees: [vars], doc: "What the state probe shows; the state's name unless given."}
          vars: {is: vars, late: *event, doc: "Variables for its event."}
    event: {<<: *about_event, is: payload, exactly_one: [json, form], required: true, doc: "What an event looks like."}
    batch: {is: jsonpath, doc: "The array in event whose one item is the event, if a delivery may hold several."}
    routes: {<<: *about_event, list: route, doc: "Fixed responses for a receiver that asks its provider."}
    trust_responses: {is: boolean, doc: "Goes over the top-level setting."}
    effects: {is: effects, late: [{is: in_intent}, event_id, resource_id], sees: [setup, operation], doc: "Counts how often an event took effect."}
    state: {is: probe, late: [{is: in_intent}, resource_id], sees: [setup, operation], doc: "Reads the state that the receiver holds."}
