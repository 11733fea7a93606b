# The demo's receiver also takes several events in one delivery, so that receiver.batch applies.
kontrak: 1
name: Demo receiver of batches
base_url: ${env.DEMO_URL}
auth:
  bearer: demo-token-main-7f3a9c
limits: {settle: 2s, quiet: 100ms}

receiver:
  path: /webhooks
  signature:
    scheme: standard-webhooks
    secret: whsec_a29udHJhay1kZW1vLXdlYmhvb2sta2V5
  batch: $.events
  event:
    json:
      events:
        - id: ${event_id}
          type: order.succeeded
          data: {id: "${resource_id}", version: "${version}"}
  effects:
    path: /v1/ledger/events/${event_id}
    count: $.count
