# An API described in full: its errors, keys, states, side effects and rate limit.
#   API_URL=... API_TOKEN=... OTHER_TOKEN=... kontrak run payouts.yaml
# Away from loopback, the rate checks also need --allow-storm.
kontrak: 1
name: Payouts API
base_url: ${env.API_URL}
auth:
  bearer: ${env.API_TOKEN}
identities:
  other_tenant: # a second customer, who must not see the first one's keys
    bearer: ${env.OTHER_TOKEN}

limits:
  pace: {requests: 40, per: 1s} # under the rate limit, outside the storms

request_id: {header: X-Request-Id}
errors:
  code: $.error.code
  message: $.error.message
  retryable: $.error.retryable

idempotency:
  required: true
  max_length: 255
  mismatch: {status: 422, code: key_reused}
  in_flight: {status: 409, code: key_in_use}

operations:
  create_payout:
    request:
      path: /v1/payouts
      json:
        reference: ${ref}
        amount: 25.00
        currency: EUR
    success: 201
    vary: # a used key must be refused with each of these
      $.amount: 26.00
      $.currency: GBP
    effects: # how many payouts were really made
      path: /v1/payouts
      query: {reference: "${ref}"}
      items: $.data[*]
    read:
      path: /v1/payouts/${id}
    cleanup:
      method: DELETE
      path: /v1/payouts/${id}
    lifecycle:
      initial: [queued]
      transitions:
        queued: [sent]
        sent: [paid, returned]
      settles_within: 20s

rate_limit:
  operation: create_payout
  limit: 50
  window: 1s
  per: tenant
