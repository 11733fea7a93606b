kontrak: 1
name: Demo payments API
base_url: ${env.DEMO_URL}

# These credentials open only the demo. Take real ones from the environment.
auth:
  bearer: demo-token-main-7f3a9c
identities:
  other_tenant:
    bearer: demo-token-other-52be81

# The demo's effects show at once, so the waits can be short.
limits: {settle: 2s, quiet: 100ms}

hooks:
  restart: {method: POST, path: /test/restart}
  fail_next:
    path: /test/fail-next
    json: {reference: "${ref}"}

request_id: {header: X-Request-Id}
trace_id: {header: X-Trace-Id}
errors:
  code: $.error.code
  message: $.error.message
  request_id: $.error.request_id
  retryable: $.error.retryable
  conflict: {status: 409, code: [wrong_state, stale_version]}

idempotency:
  key: {header: Idempotency-Key}
  required: true
  max_length: 64
  ttl: 2s # short enough for an audit to wait out
  marker: {header: Idempotent-Replayed}
  mismatch: {status: 422, code: key_reused}
  in_flight: {status: 409, code: key_in_flight}
  missing: {status: 400, code: key_missing}

operations:
  create_payment:
    request:
      path: /v1/payments
      json:
        reference: ${ref} # new for each intent, the same in its duplicates
        amount: {value: 150000, currency: IDR}
    success: 201
    version: $.version
    vary: # a used key must be refused with each of these
      $.amount.value: 150001
      $.amount.currency: USD
    effects: # what really happened, whatever the answers said
      path: /v1/ledger/payments/${ref}
      count: $.count
    read:
      path: /v1/payments/${id}
    update:
      method: PATCH
      path: /v1/payments/${id}
      json: {version: "${version}", note: Gift wrap}
    actions:
      cancel:
        request:
          path: /v1/payments/${id}/cancel
          json: {}
        from: [pending]
        to: canceled
    cleanup:
      method: DELETE
      path: /v1/payments/${id}
    lifecycle:
      initial: [pending]
      transitions:
        pending: [processing, canceled]
        processing: [succeeded]
      settles_within: 2s

  create_refund:
    setup: # each intent gets a payment of its own to refund
      - path: /v1/payments
        headers: {Idempotency-Key: "${uuid()}"}
        json:
          reference: paid-${ref}
          amount: {value: 150000, currency: IDR}
        capture: {payment: $.id}
    request:
      path: /v1/refunds
      json:
        reference: ${ref}
        payment: ${payment}
        amount: {value: 50000, currency: IDR}
    success: 201
    effects:
      path: /v1/ledger/refunds/${ref}
      count: $.count

  create_quote:
    request:
      path: /v1/quotes
      json:
        reference: ${ref}
        amount: {value: 2500, currency: USD}
    success: 201
    effects:
      path: /v1/ledger/quotes/${ref}
      count: $.count

rate_limit:
  operation: create_quote
  limit: 20
  window: 1s
  per: tenant

receiver:
  path: /webhooks
  signature:
    scheme: standard-webhooks
    secret: whsec_a29udHJhay1kZW1vLXdlYmhvb2sta2V5
  sequence: [pending, processing, succeeded]
  states:
    pending: {type: order.pending}
    processing: {type: order.processing}
    succeeded: {type: order.succeeded}
  event:
    json:
      id: ${event_id}
      type: ${event_type}
      timestamp: ${occurred_at}
      data:
        id: ${resource_id}
        version: ${version}
  effects:
    path: /v1/ledger/events/${event_id}
    count: $.count
  state:
    path: /v1/orders/${resource_id}
    value: $.status
