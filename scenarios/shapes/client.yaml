client:
  keys:
    command: {is: command, required: true, late: &client [{is: in_intent}, server_url, secret], doc: "Makes one business call."}
    env: {each: argument, late: *client, doc: "More of its environment."}
    call:
      doc: "The request that is judged."
      keys:
        method: {is: method, doc: "Its method."}
        path: {is: path, doc: "Its path."}
    routes: {list: route, late: *client, doc: "Fixed responses to its other requests."}
    key: {is: request_location, doc: "Where the call has its idempotency key."}
    success:
      doc: "The response that ends the call well."
      late: *client
      default: {status: 201, json: {id: "${ref}"}}
      keys:
        status: {is: exact_status, doc: "Its status."}
        json: {is: value, doc: "Its body."}
    retry: {is: retry, default: {}, doc: "How it repeats the call."}
    timeout: {is: period, doc: "How long it waits for one attempt."}
    token_path: {is: path, doc: "Where it asks for a token."}
