# A receiver that verifies HTTP message signatures. The probe is a route of your own.
#   openssl genpkey -algorithm ed25519 -out key.pem
#   openssl pkey -in key.pem -pubout
#   WEBHOOK_KEY=$PWD/key.pem kontrak run rfc9421.yaml --base-url URL
kontrak: 1
name: Events signed under RFC 9421
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/orders
  signature:
    scheme: rfc9421
    algorithm: ed25519 # or rsa-sha256, ecdsa-p256-sha256, or hmac-sha256 with a shared secret
    key_id: audit-key
    secret: ${env.WEBHOOK_KEY}
  event:
    json:
      id: ${event_id}
      type: ${event_type}
      order: ${resource_id}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
