idempotency:
  key: $.idempotency_key
  mismatch: # only the code is known: not its status, nor its place in the body
    status: 4xx
    json: {"$..*": {contains: IDEMPOTENCY_KEY_REUSED}}
