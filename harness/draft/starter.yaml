# yaml-language-server: $schema=kontrak.schema.json
# For completion in an editor: kontrak schema > kontrak.schema.json
#
# Put in your address, a request that creates something and a probe that counts it, then: kontrak run FILE
# An audit makes real resources, so aim it at a test system.
# A line with no space after its # is a stub: fill it in and take the # away.
kontrak: 1
name: Orders API
base_url: http://127.0.0.1:8080
#auth: {bearer: "${env.API_TOKEN}"}

# Where a request carries its key. Write `idempotency: false` if the API takes none.
idempotency:
  key: {header: Idempotency-Key}

# Where a response has its request id, and an error its code and message.
#request_id: {header: X-Request-Id}
#errors: {code: $.error.code, message: $.error.message}

operations:
  create_order:
    request:
      path: /orders
      json:
        reference: ${ref} # new for each intent, the same in its duplicates
        quantity: 2
    id: $.id
    # The probe counts how often ${ref} took effect. Without one, no check can show that it was only once.
    effects:
      path: /orders
      query: {reference: "${ref}"}
      items: $.orders[?@.reference == '${ref}']
    # Fetches what the request made.
    #read: {path: "/orders/${id}"}
    # Removes it when the run ends.
    #cleanup: {method: DELETE, path: "/orders/${id}"}
    # The states that may follow each state.
    #lifecycle: {initial: [pending], transitions: {pending: [paid, canceled]}}
