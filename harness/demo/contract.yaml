kontrak: 1
name: Demo payments API
base_url: ${env.DEMO_URL}

# These credentials open only the demo. Take real ones from the environment.
auth:
  oauth2:
    token_url: ${env.DEMO_URL}/oauth/token
    client_id: demo-client
    client_secret: demo-secret-e83b16d0
max_token_lifetime: 15m
identities:
  other_tenant:
    bearer: demo-token-other-52be81
  read_only:
    bearer: demo-token-reader-0d64e5
  expired:
    bearer: demo-token-expired-b92a47

# The demo's effects show at once, so the waits can be short.
limits: {settle: 2s, quiet: 100ms, duplicates: 10}

hooks:
  restart: {method: POST, path: /test/restart}
  crash: {method: POST, path: /test/crash}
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
  invalid: {status: 422, code: invalid_field}
  unauthenticated: 401
  forbidden: 403
  schema:
    type: object
    required: [error]
    properties:
      error:
        type: object
        required: [code, message, retryable, request_id]
        properties:
          code: {type: string, pattern: "^[a-z_]+$"}
          message: {type: string}
          retryable: {type: boolean}
          request_id: {type: string}

idempotency:
  key: {header: Idempotency-Key}
  required: true
  max_length: 64
  ttl: 2s # short enough for an audit to wait out
  lease: 2s # how long a request that died may hold its key
  marker: {header: Idempotent-Replayed}
  mismatch: {status: 422, code: key_reused}
  in_flight: {status: 409, code: key_in_flight}
  missing: {status: 400, code: key_missing}

# Keys that start with x- are ignored, so they can hold anchors.
x-schemas:
  text: &text {type: string, minLength: 1}
  charge: &charge
    type: object
    required: [reference, amount]
    additionalProperties: false
    properties: &charge_fields
      reference: *text
      amount:
        type: object
        required: [value, currency]
        additionalProperties: false
        properties:
          value: {type: integer, minimum: 1}
          currency: {type: string, enum: [IDR, USD, EUR]}
  resource: &resource
    type: object
    required: [id, reference, amount, created_at]
    properties: &resource_fields
      <<: *charge_fields
      id: *text
      created_at: {type: string, format: date-time}

operations:
  create_payment:
    request:
      path: /v1/payments
      json:
        reference: ${ref} # new for each intent, the same in its duplicates
        amount: {value: 150000, currency: IDR}
        callback_url: ${callback_url} # where its webhooks go
    success: 201
    request_schema:
      <<: *charge
      properties: {<<: *charge_fields, callback_url: *text}
    response_schema:
      type: object
      required: [id, reference, amount, created_at, status, version]
      properties:
        <<: *resource_fields
        status: {type: string, enum: [pending, processing, succeeded, canceled]}
        version: {type: integer, minimum: 1}
        note: {type: string}
    version: $.version
    vary: # a used key must be refused with each of these
      $.amount.value: 150001
      $.amount.currency: USD
    effects: # what really happened, whatever the responses said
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
      query: {reason: returned}
      json:
        reference: ${ref}
        payment: ${payment}
        amount: {value: 50000, currency: IDR}
    success: 201
    request_schema:
      <<: *charge
      required: [reference, payment, amount]
      properties: {<<: *charge_fields, payment: *text}
    response_schema: *resource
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
    request_schema: *charge
    response_schema: *resource
    effects:
      path: /v1/ledger/quotes/${ref}
      count: $.count

  create_payout:
    request:
      path: /v1/payouts
      json:
        reference: ${ref}
        account: savings
        amount: {value: 900000, currency: IDR}
    success: 202
    request_schema:
      <<: *charge
      required: [reference, account, amount]
      properties: {<<: *charge_fields, account: *text}
    response_schema:
      type: object
      required: [id, reference, amount, created_at, account, status, applied_steps]
      properties:
        <<: *resource_fields
        account: *text
        status: {type: string, enum: [running, completed, failed]}
        applied_steps: {type: integer, minimum: 0}
    effects:
      path: /v1/ledger/payouts/${ref}
      count: $.count
    read:
      path: /v1/payouts/${id}
    rollback:
      failing: # the last of its three steps fails
        $.account: closed
      failed: [failed]
      compensate:
        path: /v1/payouts/${id}/compensate
        json: {}
      applied:
        path: /v1/payouts/${id}
        count: $.applied_steps

  create_checkout:
    request:
      path: /shop/checkouts
      json:
        reference: ${ref}
        amount: {value: 4900, currency: EUR}
    success: 201
    request_schema: *charge
    response_schema: *resource
    effects: # counted where they arrive
      - {dependency: psp.charge}
      - {dependency: mail.send}

# A checkout calls these two, and kontrak stands in for them.
dependencies:
  psp:
    listen: ${env.DEMO_SERVICES}
    key: {header: Idempotency-Key}
    timeout: 1s
    routes:
      charge:
        method: POST
        path: /v1/charges
        status: 201
        json: {id: "ch_${uuid()}", amount: "${request.json.amount}"}
  mail:
    listen: ${env.DEMO_SERVICES}
    at_least_once: true
    timeout: 1s
    routes:
      send: {method: POST, path: /mail/send, status: 202}

rate_limit:
  operation: create_quote
  limit: 30
  window: 1s
  per: tenant

receiver:
  path: /webhooks
  signature: &signature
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

sender:
  operation: create_payment
  signature: *signature
  event:
    id: $.id
    type: $.type
    time: $.timestamp
    resource: $.data.id
    version: $.data.version
    state: $.data.status
  timeout: 1s
  retry: {max_attempts: 4, within: 3s, min_delay: 100ms}

client:
  command: [kontrak, demo, --client, "${server_url}"]
  env: {DEMO_CLIENT_SECRET: "${secret}"}
  call: {method: POST, path: /v1/payments}
  token_path: /oauth/token
  timeout: 1s
  retry: {max_attempts: 4, within: 6s, min_delay: 100ms}

logs:
  path: /test/log
  signals:
    replay: key_replayed
    duplicate: event_duplicate
    rejected: event_rejected
    retry: webhook_retried
    transition: payment_moved

metrics:
  path: /metrics
  signals:
    replay: demo_key_replays_total
    duplicate: demo_duplicate_events_total
    rejected: demo_rejected_events_total
    retry: demo_webhook_retries_total
    transition: demo_transitions_total
