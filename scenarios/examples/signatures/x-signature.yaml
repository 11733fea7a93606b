# A receiver of events with X-Timestamp and X-Signature, as many in-house senders write them. The probe is a route of your own.
#   WEBHOOK_SECRET=... kontrak run x-signature.yaml --base-url URL
kontrak: 1
name: In-house events
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/x-signature
  signature:
    scheme: x-signature
    secret: ${env.WEBHOOK_SECRET}
  event:
    json:
      id: ${event_id}
      type: ${event_type}
      resource: ${resource_id}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
