# A rule of your own: ten buyers race for the last seat, and only one gets it.
#   kontrak run own-check.yaml --base-url URL
kontrak: 1
name: Ticket shop
base_url: http://127.0.0.1:8080
checks:
  - id: seats.sold-once
    title: The last seat is sold once
    level: must
    steps:
      - send:
          path: /shows
          json: {name: "${ref}", seats: 1}
        expect: {status: 201}
        capture: {show: $.id}
      - send:
          path: /shows/${show}/bookings
          json: {buyer: "buyer-${n}"}
        repeat: 10
        together: true
        expect: {tally: {201: 1, 409: 9}}
      - send: {path: "/shows/${show}"}
        until: 5s
        hold: 500ms
        expect:
          json:
            $.bookings: {length: 1}
    finally:
      - send: {method: DELETE, path: "/shows/${show}"}
