# An order that its provider's webhook pays: once, only when signed, and never after it was cancelled.
#   WEBHOOK_SECRET=... kontrak run paid-by-webhook.yaml --base-url URL
kontrak: 1
name: Shop
base_url: http://127.0.0.1:8080
operations:
  create_order:
    request: {path: /orders, json: {reference: "${ref}", amount: 2500}}
    effects: {path: /orders, query: {reference: "${ref}"}, items: "$.orders[*]"}
    read: {path: "/orders/${id}"}
    lifecycle:
      initial: [open]
      transitions: {open: [paid, cancelled]}
    actions:
      cancel: {request: {method: POST, path: "/orders/${id}/cancel"}, from: [open], to: cancelled}
receiver:
  operation: create_order
  path: /webhooks
  signature: {scheme: github, secret: "${env.WEBHOOK_SECRET}"}
  sequence: [paid]
  event:
    json: {id: "${event_id}", type: "order.${state}", order: "${resource_id}"}
  effects: {path: "/orders/${resource_id}", count: $.receipts}
  state: {path: "/orders/${resource_id}", value: $.status}
checks:
  - id: order.paid-once
    steps:
      - call: create_order
      - deliver: paid
        forge: wrong-secret
        expect: {status: 4xx}
      - deliver: paid
        repeat: 3
      - probe: receiver.effects
        expect: {value: 1}
      - call: create_order.cancel
        expect: {outcome: conflict}

  - id: order.paid-or-cancelled
    rounds: 5
    steps:
      - call: create_order
      - race:
          - deliver: paid
          - call: create_order.cancel
        expect: {tally: {2xx: 1, conflict: 1}}
