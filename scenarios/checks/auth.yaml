shared:
  - &group {for: operations, level: must, control: request-shows}
  - &make {call: "${operation}", when: "${case.route}", name: first, otherwise: inconclusive}
  - &read {call: "${operation}.read", when: "${case.readable}", name: own, expect: {outcome: success}, until: "${contract.limits.settle}", otherwise: inconclusive}
  # So that an action would work, if it were let through.
  - &ready {reach: "${case.from}", when: "${case.from}", or: go-on, otherwise: inconclusive}
  - &write {call: "${operation}", when: "${case.writes}", as: "${case.as}", altered: "${case.altered}"}
  - &no-effect {probe: "${operation}.effects", when: "${case.writes}", expect: {value: 0}, fix: &too-late "Check the caller before any work is done or queued, not after."}
  - &refused
    call: "${operation}.${case.route}"
    when: "${case.route}"
    expect: {outcome: [unauthenticated, forbidden, not_found]}
  - &unchanged {follow: unchanged, when: "${case.changes}", fix: *too-late}

checks:
  - <<: *group
    id: auth.required
    title: A request needs valid credentials
    needs: [auth, {when: strangers, wants: a request that is not public}]
    does: >-
      Sends each write with no credentials, with empty ones, with ones that are altered, cut short or in another case, as expired, and as a JWT
      with a wrong signature or none. A signed request also goes with a wrong signature, and with none.
      Each must be refused as unauthenticated, with no effect. Sends read, update and each action with no credentials and with
      altered ones. Each must be refused, and change nothing.
    why: A route that misses the check, or a comparison of only part of the token, lets anyone act as a customer.
    fix: Authenticate in one layer ahead of all routes. Compare the whole credential, check its expiry, and verify a JWT by an algorithm that you fix.
    saw: missing and bad credentials were refused, with no effect
    cases: strangers
    steps:
      - {<<: *write, expect: {outcome: unauthenticated}, says: the request was not refused as unauthenticated}
      - {<<: *no-effect, says: a request that was refused as unauthenticated took effect}
      - *make
      - *read
      - *ready
      - &stranger
        <<: *refused
        as: nobody
        says: a request with no credentials was not refused
        fix: "Authenticate in one layer ahead of all routes. If this one is public on purpose, give its request as: nobody."
      - {follow: visible, when: "${case.reads}"}
      - {<<: *stranger, when: "${case.reads}"}
      - {<<: *refused, altered: middle, says: a request with altered credentials was not refused}
      - {<<: *refused, when: "${case.signed}", altered: wrong-secret, says: a request with a wrong signature was not refused}
      - *unchanged

  - <<: *group
    id: auth.scope
    title: A read-only token cannot write
    needs: [identities.read_only, {when: readers, wants: a write that is not public}]
    does: Sends each write, update and action as read_only. It must be refused as forbidden, with no effect.
    why: Read-only tokens are handed to dashboards and contractors on the promise that they can do no harm.
    fix: Check the token's scope on every write, before any work is done.
    saw: read_only was refused, with no effect
    cases: readers
    steps:
      - {<<: *write, expect: {outcome: forbidden}, says: a write by read_only was not refused as forbidden}
      - {<<: *no-effect, says: a write by read_only took effect}
      - *make
      - *read
      - *ready
      - {<<: *refused, as: read_only, expect: {outcome: [forbidden, not_found]}, says: a write by read_only was not refused as forbidden}
      - *unchanged

  - <<: *group
    id: auth.isolation
    title: A tenant cannot read or change another's resource
    control: request-works
    needs: [identities.other_tenant, subject.read, {when: other-tenants, wants: a request for the resource that is not public}]
    does: >-
      Makes a resource, and sends its read, its update and each action as other_tenant. The read must not show it, and no write may succeed
      or change it. No write is sent where that tenant has a resource of its own with the same id.
    why: Ids show up in URLs, mails and logs, so knowing one must not be enough to read or change what it names.
    fix: Put the caller's tenant in the condition of every look-up.
    saw: nothing that another tenant sent showed or changed the resource
    cases: other-tenants
    intents:
      other: {as: other_tenant}
    steps:
      - *make
      - *read
      - *ready
      - trespass: ${case.route}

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
    uses: [sample]
    does: Watches every response, those to bad credentials too, for a credential in any encoding. One that kontrak altered counts, since it gives the real one away.
    why: Responses are logged, cached and pasted into tickets, and a credential in one goes along.
    fix: Name a credential by its id or its last four characters. Never copy request headers into a response.
    saw: no response held a credential
    watch: {echo: true}

recordings:
  - id: sample-bad-credentials
    control: request-works
    cases: all-callers
    steps:
      - {<<: *write, name: wrong, expect: {outcome: any}}
      - {<<: *make, otherwise: stop}
      - {<<: *refused, as: "${case.as}", altered: "${case.altered}", name: wrong, expect: {outcome: any}}
