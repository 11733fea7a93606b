client:
  keys:
    command: {is: command, required: true, late: &client [{is: in_intent}, server_url, server_ca, secret], doc: "Makes one business call."}
    env: {each: argument, late: *client, doc: "More of its environment."}
    call:
      doc: "The request that is judged."
      keys:
        method: {is: method, doc: "Its method."}
        path: {is: path, doc: "Its path."}
    routes: {list: route, late: *client, doc: "Fixed responses to its other requests."}
    key: {is: request_location, also: [false], doc: "Where the call has its idempotency key; false if it needs none."}
    tls: {is: boolean, doc: "Whether the server speaks HTTPS, with a certificate from ${server_ca}."}
    responses:
      doc: "What to serve with each error status."
      late: *client
      names: {is: word, pattern: '[45][0-9][0-9]', wants: a status from 400 to 599}
      each:
        keys:
          json: {is: value, doc: "Its body."}
          headers: {is: headers, doc: "Its headers."}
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

# What the built-in verb `run` has the client meet.
client_plays:
  not_empty: true
  list:
    keys:
      title: {is: word, doc: "What messages call the outage."}
      responses: {is: value, required: true, doc: "To each attempt, the last for ever: a status, success, drop or stall."}
      cycles: {is: boolean, doc: "Whether all of the responses repeat, and not the last."}
      in_body: {is: boolean, doc: "Whether a stall comes after half of a success."}
      retry_after: {is: word, one_of: [seconds, date], doc: "Errors ask for an earlier step's first gap plus 1 s, rounded up."}
      retry_after_text: {is: word, doc: "Errors have this as their Retry-After."}
      lower_case: {is: boolean, doc: "Whether the name of Retry-After is in lower case."}
      east_of_utc: {is: boolean, doc: "Whether the client's TZ is east of UTC."}
      revokes_token: {is: boolean, doc: "Whether the first response stands until there is a new token, whose endpoint throttles once."}
