# A receiver of Standard Webhooks that are signed with Ed25519. The probe is a route of your own.
# The key is whsk_ and base64, or a file in PEM. The receiver has its public half.
#   WEBHOOK_KEY=whsk_... kontrak run standard-webhooks-ed25519.yaml --base-url URL
kontrak: 1
name: Standard Webhooks with Ed25519
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/invoices
  signature:
    scheme: standard-webhooks-ed25519 # puts the event's id in webhook-id
    secret: ${env.WEBHOOK_KEY}
  event:
    json:
      type: ${event_type}
      timestamp: ${occurred_at}
      data:
        id: ${resource_id}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
