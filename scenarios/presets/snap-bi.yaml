# Bank Indonesia's SNAP. It refuses a duplicate, where others replay the first response.
errors:
  code: $.responseCode
  message: $.responseMessage
idempotency:
  key: {header: X-EXTERNAL-ID}
  format: digits
  replay: 409
  mismatch: 409
