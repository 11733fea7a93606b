# A receiver of Discord's interactions. The probe is a route of your own.
# Only Discord has its private key, so make an Ed25519 pair and give the receiver the public half.
# WEBHOOK_KEY is the private half: a PEM file, or its seed in hex.
#   WEBHOOK_KEY=... kontrak run discord.yaml --base-url URL
kontrak: 1
name: Discord interactions
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/discord
  signature:
    scheme: discord
    secret: ${env.WEBHOOK_KEY}
  event:
    json:
      id: ${event_id}
      type: 2
      data: {name: order, options: [{name: id, type: 3, value: "${resource_id}"}]}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
