# An API in PayPal's dialect.
#   API_TOKEN=... kontrak run preset-paypal.yaml --base-url URL
kontrak: 1
name: PayPal-style orders
base_url: http://127.0.0.1:8080
preset: paypal
auth:
  bearer: ${env.API_TOKEN}
operations:
  create_order:
    request:
      path: /v2/checkout/orders
      json:
        intent: CAPTURE
        purchase_units:
          - reference_id: ${ref}
            amount: {currency_code: USD, value: "25.00"}
    vary: # the amount is a string, so there is no number to raise
      $.purchase_units[0].amount.value: "26.00"
    effects: # a route of your own, which counts what was made for this ref
      path: /internal/ledger/${ref}
      count: $.count
    read:
      path: /v2/checkout/orders/${id}
