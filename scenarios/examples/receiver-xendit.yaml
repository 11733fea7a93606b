# A receiver of Xendit's invoice callbacks. The probes are routes of your own.
#   CALLBACK_TOKEN=... kontrak run receiver-xendit.yaml --base-url URL
kontrak: 1
name: Xendit callbacks
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/xendit
  signature:
    scheme: xendit
    secret: ${env.CALLBACK_TOKEN}
  sequence: [PAID, SETTLED]
  event:
    headers:
      webhook-id: ${event_id}
    json:
      id: inv-${resource_id}
      external_id: ${resource_id}
      status: ${state}
      amount: 150000
      updated: ${occurred_at}
  effects:
    path: /internal/orders/${resource_id}/ledger
    count: $.count
  state:
    path: /orders/${resource_id}
    value: $.status
