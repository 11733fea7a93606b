# A receiver of SendGrid's Event Webhook. The probe is a route of your own.
# Only SendGrid has its private key, so make a pair and give the receiver the public half:
#   openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem
#   openssl pkey -in key.pem -pubout
#   WEBHOOK_KEY=$PWD/key.pem kontrak run sendgrid.yaml --base-url URL
kontrak: 1
name: SendGrid events
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/sendgrid
  signature:
    scheme: sendgrid
    secret: ${env.WEBHOOK_KEY}
  sequence: [processed, delivered]
  event:
    json:
      - sg_event_id: ${event_id}
        sg_message_id: ${resource_id}
        event: ${event_type}
        email: buyer@example.com
        timestamp: ${occurred_unix}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
