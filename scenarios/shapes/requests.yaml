payload:
  at_most_one: [json, form, body]
  keys:
    headers: {is: headers, doc: "Headers to send."}
    json: {is: value, doc: "A body to send as JSON."}
    form: {is: form, doc: "A body to send as a form."}
message:
  is: payload
  whole: true
  rule: request
  keys:
    path: {is: path, doc: "Where it goes, under base_url."}
    url: {is: url, doc: "Where it goes, in full."}
    method: {is: method, doc: "GET unless given, or POST if there is a body."}
    query: {each: value, doc: "Query parameters."}
    body: {is: text, doc: "A body to send byte for byte."}
    as: {is: word, doc: "The identity that sends it, or nobody."}
request: {is: message, exactly_one: [path, url]}
action:
  is: message
  exactly_one: [path, url, command]
  keys:
    command: {is: command, doc: "A program to run in place of a request, with no shell."}
actions:
  in_order: true
  list:
    is: action
    keys:
      capture: {is: captures, doc: "Variables to take from the response."}
