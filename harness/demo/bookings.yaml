kontrak: 1
name: Demo bookings API
base_url: ${env.DEMO_URL}

# This token opens only the demo. Take a real one from the environment.
auth: {bearer: demo-token-other-52be81}
limits: {settle: 2s, quiet: 100ms}

errors:
  code: $.error.code
  conflict: {status: 409, code: [wrong_state, stale_version]}
idempotency:
  mismatch: {status: 422, code: key_reused}
  in_flight: {status: 409, code: key_in_flight}

operations:
  book:
    request: {path: /v1/bookings, json: {reference: "${ref}"}}
    version: $.version
    effects: {path: "/v1/ledger/bookings/${ref}", count: $.count}
    read: {path: "/v1/bookings/${id}"}
    update: {method: PATCH, path: "/v1/bookings/${id}", json: {version: "${version}", note: Late arrival}}
    cleanup: {method: DELETE, path: "/v1/bookings/${id}"}
    lifecycle:
      initial: [held]
      transitions:
        held: [confirmed, canceled, checked_in]
        confirmed: [checked_in]
        checked_in: [checked_out]
    actions:
      confirm:
        request: {path: "/v1/bookings/${id}/confirm", json: {}}
        from: [held]
        to: confirmed
      cancel:
        request: {path: "/v1/bookings/${id}/cancel", json: {}}
        from: [held]
        to: canceled
      refund: # one night's price. With no `to`, it leaves the state as it is
        request: {path: "/v1/bookings/${id}/refunds", json: {}}
        from: [confirmed, checked_in]
        at_most: 2
        effects: {path: "/v1/bookings/${id}", count: $.refunds}
    invariants:
      no-refund-of-canceled:
        - send: {path: "/v1/bookings/${id}"}
          expect: {status: 200, schema: {not: {properties: {status: {const: canceled}, refunds: {minimum: 1}}}}}

# The hotel's own system tells of arrivals and departures.
receiver:
  operation: book
  path: /webhooks
  signature: {scheme: standard-webhooks, secret: whsec_a29udHJhay1kZW1vLXdlYmhvb2sta2V5}
  sequence: [checked_in, checked_out]
  event:
    json: {id: "${event_id}", type: "booking.${state}", data: {id: "${resource_id}"}}
  effects: {path: "/v1/ledger/events/${event_id}", count: $.count}
  state: {path: "/v1/bookings/${resource_id}", value: $.status}
