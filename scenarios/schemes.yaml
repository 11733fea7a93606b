# The named signature schemes, in the form that docs/signatures.md describes.
# Unless one says otherwise, it uses hmac-sha256, takes the secret as text and writes hex.

standard-webhooks: &standard-webhooks
  key: base64
  key_prefix: whsec_
  signed: ${event_id}.${timestamp}.${body}
  encoding: base64
  list: {item: "v1,${signature}", separator: " "}
  headers:
    webhook-id: ${event_id}
    webhook-timestamp: ${timestamp}
    webhook-signature: ${signatures}

svix:
  <<: *standard-webhooks
  headers:
    svix-id: ${event_id}
    svix-timestamp: ${timestamp}
    svix-signature: ${signatures}

standard-webhooks-ed25519:
  <<: *standard-webhooks
  algorithm: ed25519
  key_prefix: whsk_
  public_key_prefix: whpk_
  list: {item: "v1a,${signature}", separator: " "}

stripe:
  signed: ${timestamp}.${body}
  list: {item: "v1=${signature}", separator: ","}
  headers:
    Stripe-Signature: t=${timestamp},${signatures}

github:
  signed: ${body}
  headers:
    X-GitHub-Delivery: ${event_id}
    X-Hub-Signature-256: sha256=${signature}

slack:
  signed: v0:${timestamp}:${body}
  headers:
    X-Slack-Request-Timestamp: ${timestamp}
    X-Slack-Signature: v0=${signature}

shopify:
  signed: ${body}
  encoding: base64
  headers:
    X-Shopify-Webhook-Id: ${event_id}
    X-Shopify-Topic: ${event_type}
    X-Shopify-Shop-Domain: example.myshopify.com
    X-Shopify-API-Version: 2025-10
    X-Shopify-Hmac-Sha256: ${signature}

paddle:
  signed: ${timestamp}:${body}
  list: {item: "h1=${signature}", separator: ";"}
  headers:
    Paddle-Signature: ts=${timestamp};${signatures}

square:
  signed: ${url}${body}
  encoding: base64
  headers:
    x-square-hmacsha256-signature: ${signature}

adyen:
  key: hex
  signed: "${field('$.notificationItems[0].NotificationRequestItem.pspReference')}:\
    ${field('$.notificationItems[0].NotificationRequestItem.originalReference')}:\
    ${field('$.notificationItems[0].NotificationRequestItem.merchantAccountCode')}:\
    ${field('$.notificationItems[0].NotificationRequestItem.merchantReference')}:\
    ${field('$.notificationItems[0].NotificationRequestItem.amount.value')}:\
    ${field('$.notificationItems[0].NotificationRequestItem.amount.currency')}:\
    ${field('$.notificationItems[0].NotificationRequestItem.eventCode')}:\
    ${field('$.notificationItems[0].NotificationRequestItem.success')}"
  encoding: base64
  into: $.notificationItems[0].NotificationRequestItem.additionalData.hmacSignature
  each: $.notificationItems

midtrans:
  algorithm: sha512
  signed: ${field('$.order_id')}${field('$.status_code')}${field('$.gross_amount')}${secret}
  into: $.signature_key

xendit:
  algorithm: token
  headers:
    x-callback-token: ${signature}

discord:
  algorithm: ed25519
  key: hex
  signed: ${timestamp}${body}
  headers:
    X-Signature-Timestamp: ${timestamp}
    X-Signature-Ed25519: ${signature}

x-signature:
  signed: ${timestamp}.${body}
  headers:
    X-Timestamp: ${timestamp}
    X-Signature: sha256=${signature}

twilio:
  algorithm: hmac-sha1
  signed: ${url}${sorted_form}
  encoding: base64
  headers:
    X-Twilio-Signature: ${signature}

sendgrid:
  algorithm: ecdsa-p256-sha256
  key: base64
  signed: ${timestamp}${body}
  encoding: base64
  headers:
    X-Twilio-Email-Event-Webhook-Timestamp: ${timestamp}
    X-Twilio-Email-Event-Webhook-Signature: ${signature}

rfc9421:
  format: rfc9421
  signed: |-
    "@method": ${method}
    "@target-uri": ${url}
    "content-digest": sha-256=:${body_sha256('base64')}:
    "@signature-params": ("@method" "@target-uri" "content-digest");created=${timestamp};keyid="${key_id}"
  encoding: base64
  headers:
    Content-Digest: "sha-256=:${body_sha256('base64')}:"
    Signature-Input: sig1=("@method" "@target-uri" "content-digest");created=${timestamp};keyid="${key_id}"
    Signature: "sig1=:${signature}:"

snap-bi: &snap-bi
  algorithm: hmac-sha512
  signed: ${method}:${path}:${token}:${body_sha256('hex')}:${time('%Y-%m-%dT%H:%M:%S+07:00', '+07:00')}
  minify: true
  encoding: base64
  headers:
    X-TIMESTAMP: ${time('%Y-%m-%dT%H:%M:%S+07:00', '+07:00')}
    X-SIGNATURE: ${signature}

snap-bi-rsa:
  <<: *snap-bi
  algorithm: rsa-sha256
  key: base64
  signed: ${method}:${path}:${body_sha256('hex')}:${time('%Y-%m-%dT%H:%M:%S+07:00', '+07:00')}
