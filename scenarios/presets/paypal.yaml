errors:
  request_id: $.debug_id
idempotency:
  key: {header: PayPal-Request-Id}
  max_length: 108
  replay: 200
  volatile: ["$.*"] # a replay shows the resource as it is now; its id is still compared
  in_flight: 409
  replayed_mismatch: warn # its source does not promise to refuse a changed payload
