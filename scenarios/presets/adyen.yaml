request_id: {header: pspReference}
errors:
  code: $.errorCode
idempotency:
  key: {header: Idempotency-Key}
  max_length: 64
  in_flight:
    status: [409, 422]
    json: {$.errorCode: {one_of: ["704", 704]}}
  replayed_mismatch: warn # its source does not promise to refuse a changed payload
