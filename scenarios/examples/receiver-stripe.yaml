# A receiver of Stripe's events. The probes are routes of your own.
#   WEBHOOK_SECRET=whsec_... kontrak run receiver-stripe.yaml --base-url URL
kontrak: 1
name: Stripe events
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/stripe
  signature:
    scheme: stripe
    secret: ${env.WEBHOOK_SECRET}
  sequence: [processing, succeeded]
  event:
    json:
      id: ${event_id}
      object: event
      type: payment_intent.${state}
      created: ${occurred_unix}
      data:
        object:
          id: pi_${resource_id}
          object: payment_intent
          amount: 2500
          currency: usd
          status: ${state}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
  state:
    path: /payments/pi_${resource_id}
    value: $.status
