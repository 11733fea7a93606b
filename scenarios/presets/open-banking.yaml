# UK Open Banking.
request_id: {header: x-fapi-interaction-id}
errors:
  code: $.Errors[0].ErrorCode
idempotency:
  key: {header: x-idempotency-key}
  max_length: 40
  ttl: 24h
  replay: 201
  volatile: ["$.*"] # a replay shows the resource as it is now; its id is still compared
