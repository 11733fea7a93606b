# A receiver of Square's payment events. The probe is a route of your own.
# The URL is signed, so the receiver must verify with the one that kontrak calls.
#   WEBHOOK_SECRET=... kontrak run square.yaml --base-url URL
kontrak: 1
name: Square payments
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/square
  signature:
    scheme: square
    secret: ${env.WEBHOOK_SECRET}
  event:
    json:
      event_id: ${event_id}
      type: payment.updated
      created_at: ${occurred_at}
      data:
        type: payment
        id: ${resource_id}
        object: {payment: {id: "${resource_id}", status: COMPLETED}}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
