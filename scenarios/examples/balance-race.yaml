# Two payments that together overdraw a wallet are released at one instant. Only one may go through.
#   kontrak run balance-race.yaml --base-url URL
kontrak: 1
name: Wallets
base_url: http://127.0.0.1:8080
checks:
  - id: wallet.no-overdraft
    title: One balance is not spent twice
    rounds: 5
    steps:
      - send: {path: /wallets, json: {name: "${ref}", balance: 100}}
        expect: {status: 201}
        capture: {wallet: $.id}
      - race:
          - send: {path: "/wallets/${wallet}/withdrawals", json: {amount: 80}}
          - send: {path: "/wallets/${wallet}/transfers", json: {amount: 80}}
        expect: {tally: {2xx: 1, 409: 1}}
      - probe: {path: "/wallets/${wallet}", value: $.balance}
        expect: {value: 20}
    finally:
      - send: {method: DELETE, path: "/wallets/${wallet}"}
