route:
  keys:
    method: {is: method, doc: "The method that it answers."}
    path: {is: path, required: true, doc: "The path that it answers."}
    status: {is: exact_status, doc: "The response's status."}
    headers: {is: headers, doc: "The response's headers."}
    json: {is: value, doc: "The response's body."}
retry:
  keys:
    max_attempts: {is: count, default: 5, doc: "The most attempts, with the first."}
    within: {is: period, default: 30s, doc: "The time in which they all happen."}
    min_delay: {is: duration, default: 100ms, doc: "The least wait before the last."}
