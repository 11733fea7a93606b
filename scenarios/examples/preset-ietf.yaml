# An API that follows the IETF's Idempotency-Key draft.
#   API_TOKEN=... kontrak run preset-ietf.yaml --base-url URL
kontrak: 1
name: Transfers API
base_url: http://127.0.0.1:8080
preset: ietf
auth:
  bearer: ${env.API_TOKEN}
operations:
  create_transfer:
    request:
      path: /transfers
      json: {reference: "${ref}", amount: 2500, currency: EUR}
    effects: # a route of your own, which counts what was made for this ref
      path: /internal/ledger/${ref}
      count: $.count
    read:
      path: /transfers/${id}
