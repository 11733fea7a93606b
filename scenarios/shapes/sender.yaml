sender:
  rule: sender
  keys:
    operation: {is: word, required: true, doc: "The operation that causes events."}
    subscribe: {is: actions, late: [{is: in_intent}], doc: "Registers the callback URL."}
    unsubscribe: {is: hook, sees: [subscribe], doc: "Takes the registration back."}
    path: {is: word, pattern: '/[^\s?#]*', wants: "a path with no query, such as /hooks/orders", doc: "The listener's path, for a target that has its webhook URL in its configuration."}
    signature: {is: signature, doc: "How its events are signed."}
    tolerance: {is: period, default: 5m, doc: "How old a signed timestamp may be."}
    timeout: {is: period, doc: "How long it waits for the response to an attempt."}
    retry: {is: retry, default: {}, doc: "How it repeats a delivery."}
    event:
      required: true
      doc: "Where an event has its fields."
      keys:
        id: {is: location, required: true, doc: "The event's id."}
        type: {is: location, doc: "The event's type."}
        time: {is: location, doc: "When it happened."}
        resource: {is: location, required: true, doc: "The resource's id, or the request's ref."}
        version: {is: location, doc: "The resource's version."}
        state: {is: location, doc: "The resource's state."}
