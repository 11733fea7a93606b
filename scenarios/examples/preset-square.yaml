# An API in Square's dialect. kontrak adds idempotency_key to the body.
#   API_TOKEN=... kontrak run preset-square.yaml --base-url URL
kontrak: 1
name: Square-style payments
base_url: http://127.0.0.1:8080
preset: square
auth:
  bearer: ${env.API_TOKEN}
operations:
  create_payment:
    request:
      path: /v2/payments
      json:
        source_id: cnon:card-nonce-ok
        reference_id: ${ref}
        amount_money: {amount: 2500, currency: USD}
    id: $.payment.id
    effects: # a route of your own, which counts what was made for this ref
      path: /internal/ledger/${ref}
      count: $.count
    read:
      path: /v2/payments/${id}
