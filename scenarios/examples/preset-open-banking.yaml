# An API in UK Open Banking's dialect.
#   API_TOKEN=... kontrak run preset-open-banking.yaml --base-url URL
kontrak: 1
name: Payment consents
base_url: http://127.0.0.1:8080
preset: open-banking
auth:
  bearer: ${env.API_TOKEN}
operations:
  create_consent:
    request:
      path: /domestic-payment-consents
      json:
        Data:
          Initiation:
            InstructionIdentification: ${ref}
            InstructedAmount: {Amount: "25.00", Currency: GBP}
        Risk: {}
    id: $.Data.ConsentId
    vary:
      $.Data.Initiation.InstructedAmount.Amount: "26.00"
    effects: # a route of your own, which counts what was made for this ref
      path: /internal/ledger/${ref}
      count: $.count
    read:
      path: /domestic-payment-consents/${id}
