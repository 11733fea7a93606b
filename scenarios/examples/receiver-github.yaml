# A receiver of GitHub's check_run events. The probes are routes of your own.
#   WEBHOOK_SECRET=... kontrak run receiver-github.yaml --base-url URL
kontrak: 1
name: GitHub events
base_url: http://127.0.0.1:8080
receiver:
  path: /webhooks/github
  signature:
    scheme: github # puts the event's id in X-GitHub-Delivery
    secret: ${env.WEBHOOK_SECRET}
  sequence: [queued, completed]
  states:
    queued: {type: created}
  event:
    headers:
      X-GitHub-Event: check_run
    json:
      action: ${event_type}
      check_run:
        external_id: ${resource_id}
        status: ${state}
      repository: {full_name: example/shop}
  effects:
    path: /internal/deliveries/${event_id}
    count: $.times_applied
  state:
    path: /check-runs/${resource_id}
    value: $.status
