# A receiver of Paddle Billing's notifications. The probe is a route of your own.
#   WEBHOOK_SECRET=... kontrak run paddle.yaml --base-url URL
kontrak: 1
name: Paddle transactions
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/paddle
  signature:
    scheme: paddle
    secret: ${env.WEBHOOK_SECRET}
  event:
    json:
      event_id: ${event_id}
      event_type: transaction.completed
      occurred_at: ${occurred_at}
      data: {id: "${resource_id}", status: completed}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
