# A merchant that a bank calls under SNAP BI when a virtual account is paid. The probe is a route of your own.
# The signature covers the access token, so get one from the merchant first.
#   ACCESS_TOKEN=... CLIENT_SECRET=... kontrak run snap-bi.yaml --base-url URL
kontrak: 1
name: SNAP BI virtual account payments
base_url: http://127.0.0.1:8080
receiver:
  path: /v1.0/transfer-va/payment
  signature:
    scheme: snap-bi
    secret: ${env.CLIENT_SECRET}
  event:
    headers:
      Authorization: Bearer ${env.ACCESS_TOKEN}
      X-PARTNER-ID: "70001"
      CHANNEL-ID: "95221"
    json:
      paymentRequestId: ${event_id}
      virtualAccountNo: "8889912345678"
      paidAmount: {value: "15000.00", currency: IDR}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
