shared:
  - &group {for: operations, level: must, control: request-shows}
  - &read {call: "${operation}.read", expect: {outcome: success}, until: "${contract.limits.settle}", otherwise: inconclusive}

checks:
  - <<: *group
    id: auth.required
    title: A write needs valid credentials
    needs: [auth]
    does: Sends each write with no credentials, with altered ones, and as expired. Each must be refused as unauthenticated, with no effect.
    why: A route that misses the check, or a comparison of only part of the token, lets anyone act as a customer.
    fix: Authenticate in one layer ahead of all routes. Compare the whole credential, and check its expiry.
    saw: missing and bad credentials were refused, with no effect
    cases: bad-credentials
    steps:
      - {call: "${operation}", as: "${case.as}", altered: "${case.altered}", expect: {outcome: unauthenticated}, says: the request was not refused as unauthenticated}
      - {probe: "${operation}.effects", expect: {value: 0}, says: a request that was refused as unauthenticated took effect}

  - <<: *group
    id: auth.scope
    title: A read-only token cannot write
    needs: [identities.read_only]
    does: Sends each write as read_only. It must be refused as forbidden, with no effect.
    why: Read-only tokens are handed to dashboards and contractors on the promise that they can do no harm.
    fix: Check the token's scope on every write, before any work is done.
    saw: read_only was refused, with no effect
    steps:
      - {call: "${operation}", as: read_only, expect: {outcome: forbidden}, says: a write by read_only was not refused as forbidden}
      - {probe: "${operation}.effects", expect: {value: 0}, says: a write by read_only took effect}

  - <<: *group
    id: auth.isolation
    title: A tenant cannot read another's resource
    control: request-works
    needs: [identities.other_tenant, subject.read]
    does: Makes a resource, and reads it as other_tenant. That must not return it.
    why: Ids show up in URLs, mails and logs, so knowing one must not be enough to read what it names.
    fix: Put the caller's tenant in the condition of every look-up.
    saw: another tenant could not read the resource
    intents:
      other: {as: other_tenant}
    steps:
      - {call: "${operation}", intent: other, otherwise: inconclusive, says: other_tenant's plain request did not succeed}
      - {<<: *read, intent: other, says: other_tenant cannot read a resource of its own}
      - {call: "${operation}", name: first, otherwise: inconclusive}
      - {<<: *read, name: own}
      # At the owner's address, and at its own with the owner's id, which differ if identities have vars.
      - {call: "${operation}.read", as: other_tenant, name: foreign, expect: {outcome: any}}
      - {call: "${operation}.read", intent: other, id: main, name: foreign, expect: {outcome: any}}
    judge: {tenants: hidden}

  - <<: *group
    id: auth.short-lived
    title: Tokens expire soon
    level: should
    control: request-works
    needs: [max_token_lifetime, auth]
    does: Gets the token of auth, and compares its expires_in or exp with max_token_lifetime.
    why: A token that leaks can be used until it expires.
    fix: Issue tokens for minutes, and let clients fetch new ones.
    saw: the token's lifetime was within the limit
    steps:
      - token: ${contract.max_token_lifetime}

  - <<: *group
    id: auth.no-echo
    title: No response repeats a credential
    control: request-works
    needs: [auth]
    uses: [sample, sample-bad-credentials]
    does: Watches every response, those to bad credentials too, for a credential in any encoding.
    why: Responses are logged, cached and pasted into tickets, and a credential in one goes along.
    fix: Name a credential by its id or its last four characters. Never copy request headers into a response.
    saw: no response held a credential
    watch: {echo: true}

recordings:
  - id: sample-bad-credentials
    cases: bad-credentials
    steps: [{call: "${operation}", as: "${case.as}", altered: "${case.altered}", expect: {outcome: any}}]
