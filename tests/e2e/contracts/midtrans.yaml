# The demo's second receiver. Its scheme leaves the state unsigned, so receiver.unsigned-state applies.
kontrak: 1
name: Demo Midtrans receiver
base_url: ${env.DEMO_URL}
auth:
  bearer: demo-token-main-7f3a9c
limits: {settle: 2s, quiet: 100ms}

hooks:
  fail_next:
    path: /test/fail-next
    json: {reference: "${ref}"}

receiver:
  path: /webhooks/midtrans
  signature:
    scheme: midtrans
    secret: demo-midtrans-key-c41d07
  sequence: [pending, settlement]
  states:
    pending:
      vars: {status_code: "201"}
    settlement:
      vars: {status_code: "200"}
  event:
    json:
      order_id: ${resource_id}
      status_code: ${status_code}
      gross_amount: "150000.00"
      transaction_status: ${event_type}
  effects:
    path: /v1/ledger/orders/${resource_id}
    count: $.count
  state:
    path: /v1/orders/${resource_id}
    value: $.status
