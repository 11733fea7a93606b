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
  at_most_one: [json, form, body, multipart]
  keys:
    multipart: {each: part, whole: true, not_empty: true, doc: "A body to send as multipart/form-data."}
    path: {is: path, doc: "Where it goes, under base_url."}
    url: {is: url, doc: "Where it goes, in full."}
    method: {is: method, doc: "GET unless given, or POST if there is a body."}
    query: {is: query, doc: "Query parameters."}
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
part:
  wants: "text, or {file: PATH, type: MEDIA_TYPE}"
  any:
    - text
    - keys:
        file: {is: file, required: true, doc: "The file to upload."}
        type: {is: word, default: application/octet-stream, doc: "Its media type."}
