# A receiver of Slack's Events API. The probe is a route of your own.
#   SIGNING_SECRET=... kontrak run slack.yaml --base-url URL
kontrak: 1
name: Slack events
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/slack
  signature:
    scheme: slack
    secret: ${env.SIGNING_SECRET}
  event:
    json:
      type: event_callback
      event_id: ${event_id}
      event_time: ${occurred_unix}
      team_id: T0000001
      event: {type: app_mention, channel: C0000001, user: U0000001, text: "${resource_id}"}
  effects:
    path: /internal/events/${event_id}
    count: $.times_applied
