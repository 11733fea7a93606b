# An API in Adyen's dialect.
#   API_TOKEN=... kontrak run preset-adyen.yaml --base-url URL
kontrak: 1
name: Adyen-style payments
base_url: http://127.0.0.1:8080
preset: adyen
vars: {merchant: TestMerchant}
auth:
  header:
    X-API-Key: ${env.API_TOKEN}
operations:
  create_payment:
    request:
      path: /payments
      json:
        merchantAccount: ${merchant}
        reference: ${ref}
        amount: {value: 2500, currency: EUR}
    id: $.pspReference
    effects: # a route of your own, which counts what was made for this ref
      path: /internal/ledger/${ref}
      count: $.count
