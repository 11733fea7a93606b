# An API in Stripe's dialect, which takes forms.
#   API_TOKEN=... kontrak run preset-stripe.yaml --base-url URL
kontrak: 1
name: Stripe-style payments
base_url: http://127.0.0.1:8080
preset: stripe
auth:
  bearer: ${env.API_TOKEN}
operations:
  create_payment_intent:
    request:
      path: /v1/payment_intents
      form:
        amount: 2500
        currency: usd
        metadata: {reference: "${ref}"}
    effects: # a route of your own, which counts what was made for this ref
      path: /internal/ledger/${ref}
      count: $.count
    read:
      path: /v1/payment_intents/${id}
