# The Idempotency-Key header of the IETF's draft, version 09. Its errors (RFC 9457) require no member.
idempotency:
  key: {header: Idempotency-Key}
  quoted: true
  mismatch: 422
  in_flight: 409
  replayed_mismatch: warn # its source does not promise to refuse a changed payload
