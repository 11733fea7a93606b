# Outcomes match with `json` and not `code`, so that they hold when a contract moves or removes errors.code.
request_id: {header: Request-Id}
errors:
  # invalid_request_error comes with 400, 401 and 404 alike, so it names no one failure. Where an error has no
  # code, its message tells it from the others.
  code: [$.error.code, "$[?@.type == 'idempotency_error'].type", $.error.message, $.error.type]
idempotency:
  key: {header: Idempotency-Key}
  max_length: 255
  ttl: 24h
  marker: {header: Idempotent-Replayed}
  mismatch: {status: 400, json: {$.error.type: idempotency_error}}
  in_flight: {status: 409, json: {$.error.code: idempotency_key_in_use}}
