# One write, a probe and a token are enough for the first idempotency and error checks.
#   API_TOKEN=... kontrak run minimal.yaml --base-url URL
kontrak: 1
name: Orders API
base_url: http://127.0.0.1:8080
auth:
  bearer: ${env.API_TOKEN}
operations:
  create_order:
    request:
      path: /orders
      json:
        reference: ${ref} # new for each intent, the same in its duplicates
        quantity: 2
    effects: # counts the orders that were really made
      path: /orders
      query: {reference: "${ref}"}
      items: $.orders[*]
