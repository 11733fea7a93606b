# A receiver of events that Svix delivers. The probe is a route of your own.
#   WEBHOOK_SECRET=... kontrak run svix.yaml --base-url URL
kontrak: 1
name: Svix events
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/svix
  signature:
    scheme: svix # puts the event's id in svix-id
    secret: ${env.WEBHOOK_SECRET}
  event:
    json:
      type: invoice.paid
      timestamp: ${occurred_at}
      data: {id: "${resource_id}"}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
