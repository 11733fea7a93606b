# A receiver of Twilio's message status callbacks. The probe is a route of your own.
# Twilio signs the URL, so the receiver must verify against the one that kontrak calls.
#   WEBHOOK_SECRET=AUTH_TOKEN kontrak run twilio.yaml --base-url URL
kontrak: 1
name: Twilio status callbacks
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/twilio?account=audit
  signature:
    scheme: twilio
    secret: ${env.WEBHOOK_SECRET}
  sequence: [sent, delivered]
  event:
    form:
      MessageSid: ${event_id}
      MessageStatus: ${state}
      From: "+15005550006"
      To: "+15005550009"
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
