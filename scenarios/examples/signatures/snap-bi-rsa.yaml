# A merchant's receiver of SNAP BI payment notifications. The probe is a route of your own.
# kontrak stands in for the bank, so make a pair and give the receiver the public half:
#   openssl genpkey -algorithm RSA -out key.pem
#   openssl pkey -in key.pem -pubout
#   WEBHOOK_KEY=$PWD/key.pem kontrak run snap-bi-rsa.yaml --base-url URL
kontrak: 1
name: SNAP BI notifications
base_url: http://127.0.0.1:8080
receiver:
  path: /v1.0/debit/notify
  signature:
    scheme: snap-bi-rsa
    secret: ${env.WEBHOOK_KEY}
  event:
    headers:
      X-PARTNER-ID: "70001"
    json:
      originalReferenceNo: ${event_id}
      originalPartnerReferenceNo: ${resource_id}
      latestTransactionStatus: "00"
      amount: {value: "15000.00", currency: IDR}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
