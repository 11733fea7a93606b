# A receiver of Midtrans's payment notifications. The probes are routes of your own.
#   SERVER_KEY=... kontrak run receiver-midtrans.yaml --base-url URL
kontrak: 1
name: Midtrans notifications
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/midtrans
  signature:
    scheme: midtrans
    secret: ${env.SERVER_KEY}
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
      transaction_status: ${state}
      transaction_time: ${occurred('%Y-%m-%d %H:%M:%S', '+07:00')}
  effects:
    path: /internal/orders/${resource_id}/ledger
    count: $.count
  state:
    path: /orders/${resource_id}
    value: $.status
