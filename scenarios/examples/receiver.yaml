# A webhook receiver. kontrak plays the provider, and sends genuine, forged, repeated and reordered events.
#   WEBHOOK_SECRET=whsec_... kontrak run receiver.yaml --base-url URL
kontrak: 1
name: Invoice webhooks
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks
  signature:
    scheme: standard-webhooks
    secret: ${env.WEBHOOK_SECRET}
  sequence: [drafted, sent, paid]
  event:
    json:
      id: ${event_id}
      type: invoice.${state}
      timestamp: ${occurred_at}
      data:
        invoice: ${resource_id}
        version: ${version}
  effects: # how many times the event was acted on
    path: /internal/events/${event_id}
    count: $.times_applied
  state:
    path: /invoices/${resource_id}
    value: $.status
