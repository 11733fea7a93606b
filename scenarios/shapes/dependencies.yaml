dependencies:
  each: dependency
  names: plain_name
  rule: dependencies
plain_name: {is: word, pattern: '[-\w]+', wants: "a name of letters, digits, _ and -"}
route_name: {is: word, wants: "the name of a route, such as psp.charge"}
fixed_address:
  is: word
  pattern: '([-\w.]+|\[[\w:.%]+\]):(?!0+$)([0-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])'
  wants: "a host and a port other than 0, such as 127.0.0.1:9090"
dependency:
  keys:
    listen:
      required: true
      doc: "The address that the target is set up to call."
      any:
        - fixed_address
        - keys:
            address: {is: fixed_address, required: true, doc: "Its host and port."}
            cert: {is: file, needs: key, doc: "Its certificate, for HTTPS."}
            key: {is: file, needs: cert, doc: "That certificate's private key."}
    upstream: {is: base_url, doc: "The real service or its emulator, to which calls are forwarded."}
    key: {is: location, doc: "Where a call has the key by which the service tells a repeat."}
    at_least_once: {is: boolean, default: false, doc: "Whether a call may be repeated if its response was lost."}
    timeout: {is: period, doc: "The target's limit on one call."}
    max_attempts: {is: count, default: 10, doc: "The most calls that one request may cause on one route."}
    routes: {each: dependency_route, names: plain_name, required: true, not_empty: true, doc: "The calls that it takes, by name."}
dependency_route:
  late: [request.json.*, request.form.*, request.query.*, request.path.*, uuid(), now()]
  keys:
    method: {is: method, doc: "The method that it answers; any unless given."}
    path:
      is: word
      pattern: '(/(\{[-\w]+\}|[^/{}?#\s]*))+'
      wants: "a path with no query, in which {name} stands for a whole segment, such as /v1/charges/{id}/refunds"
      required: true
      doc: "The path that it answers, with {name} for any one segment."
    status: {is: exact_status, doc: "The response's status; 200 unless given."}
    headers: {is: headers, doc: "The response's headers."}
    json: {is: value, doc: "The response's body."}
    undoes: {is: word, doc: "The route whose effect it takes back, as a refund does."}
stub_responses:
  not_empty: true
  wants: "a list of responses, such as [503, lost, ok]"
  list:
    any:
      - word
      - keys:
          delay: {is: period, required: true, doc: "How much later the usual response comes."}
