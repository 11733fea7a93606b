# A receiver of Adyen's standard webhooks. The probe is a route of your own.
# The key is in hex.
#   HMAC_KEY=... kontrak run adyen.yaml --base-url URL
kontrak: 1
name: Adyen notifications
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/adyen
  signature:
    scheme: adyen
    secret: ${env.HMAC_KEY}
  batch: $.notificationItems
  event:
    json:
      live: "false"
      notificationItems:
        - NotificationRequestItem:
            pspReference: ${event_id}
            merchantReference: ${resource_id}
            merchantAccountCode: ExampleShop
            eventCode: AUTHORISATION
            eventDate: ${occurred_at}
            amount: {value: 2500, currency: EUR}
            success: "true"
            additionalData: {} # the signature goes here
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
