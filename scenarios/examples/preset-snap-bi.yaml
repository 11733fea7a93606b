# A bank's API under SNAP BI, where every request is signed and a duplicate is refused.
#   API_TOKEN=... CLIENT_SECRET=... kontrak run preset-snap-bi.yaml --base-url URL
kontrak: 1
name: SNAP BI transfers
base_url: http://127.0.0.1:8080
preset: snap-bi
headers:
  X-PARTNER-ID: "70001"
  CHANNEL-ID: "95221"
auth:
  bearer: ${env.API_TOKEN}
  signature:
    scheme: snap-bi
    secret: ${env.CLIENT_SECRET}
operations:
  transfer:
    request:
      path: /v1.0/transfer-intrabank
      json:
        partnerReferenceNo: ${ref}
        amount: {value: "15000.00", currency: IDR}
        sourceAccountNo: "8889900001"
        beneficiaryAccountNo: "8889900002"
        transactionDate: ${now()}
    id: $.referenceNo
    vary: # the amount is a string, so there is no number to raise
      $.amount.value: "16000.00"
    effects: # a route of your own, which counts what was made for this ref
      path: /internal/ledger/${ref}
      count: $.count
