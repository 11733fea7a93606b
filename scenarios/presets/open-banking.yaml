# UK Open Banking.
request_id: {header: x-fapi-interaction-id}
errors:
  code: $.Errors[0].ErrorCode
  when: [400, 402, 403, 404, 405, 406, 408, 409, 410, 412, 413, 415, 422, 429, 5xx] # a 401 has no body
  not_found: 400
idempotency:
  key: {header: x-idempotency-key}
  required: true
  max_length: 40
  ttl: 24h
  replay: 201
  volatile: ["$.*"] # a replay shows the resource as it is now; its id is still compared
  replayed_mismatch: warn # its source does not promise to refuse a changed payload
