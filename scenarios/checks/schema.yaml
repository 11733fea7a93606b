checks:
  - id: schema.request
    title: What the schema rejects, the API refuses
    for: operation
    level: must
    control: request-shows
    needs: [subject.request_schema, violations]
    does: Removes each required field, sends each field mistyped, null and outside its enum, bounds, lengths, pattern and format, and adds a field where none may be added, at every depth. Each must be refused as errors.invalid, with no effect.
    why: A missing or mistyped field that gets through becomes a payment of the wrong amount, or a crash further in.
    fix: Validate the body against the published schema, with no coercion of types, before any work is done.
    saw: each body that broke the schema was refused, with no effect
    cases: violations
    steps:
      - call: "${operation}"
        edit: ${case.edits}
        remove: ${case.removals}
        only_if_invalid: true
        name: ${case.label}
        expect: {outcome: invalid}
        says: a body that the schema rejects was not refused as invalid
      - {probe: "${operation}.effects", expect: {value: 0}, says: a body that was refused as invalid took effect}

  - id: schema.response
    title: Responses fit their schema
    for: operation
    level: must
    control: request-works
    needs: [subject.response_schema]
    uses: [sample]
    does: Watches that each success of request and read fits response_schema, formats included.
    why: Callers generate their types from the schema, and fail on the first response that strays from it.
    fix: Write all responses through one serialiser, and test it against the schema.
    saw: every success of request and read fitted response_schema
    watch: {response-schema: true}

  - id: schema.explicit
    title: The schemas say what is required and of what type
    for: operation
    level: should
    needs: [subject.request_schema, subject.response_schema]
    does: Sends nothing. Both schemas must name their required fields and type every property, and the state must be an enum.
    why: A schema that takes anything promises nothing, and passing it proves nothing.
    fix: List the required fields, give each property a type, and list the states as an enum.
    saw: both schemas name required fields and type every property
    judge: {schema-lint: true}
