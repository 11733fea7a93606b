# A receiver of Shopify's order webhooks. The probe is a route of your own.
#   WEBHOOK_SECRET=... kontrak run shopify.yaml --base-url URL
kontrak: 1
name: Shopify orders
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/shopify
  signature:
    scheme: shopify # puts the event's id in X-Shopify-Webhook-Id
    secret: ${env.WEBHOOK_SECRET}
  sequence: [orders/paid] # the topic
  event:
    json:
      name: ${resource_id}
      financial_status: paid
      total_price: "25.00"
      updated_at: ${occurred_at}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
