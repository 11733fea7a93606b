shared:
  - &group {for: rate_limit, level: must, control: request-works}

recordings:
  - id: storm
    steps:
      - storm: full

checks:
  - <<: *group
    id: rate.enforced
    title: A flood is throttled cleanly
    does: Idles for one window, then sends four times the limit at once. Some must be refused as limited, and all the others must succeed.
    why: Without a limit one caller's retry loop takes the service down, and a 5xx in its place only brings more retries.
    fix: Count requests ahead of the work, and answer those past the limit with 429.
    uses: [storm]
    judge: {storm: enforced}

  - <<: *group
    id: rate.quota
    title: No more than the quota is admitted
    level: should
    does: Counts what that storm got admitted. It may be the limit, and the limit again for each window that the storm touched.
    why: A limit that lets through far more than it says protects less than it was sized for.
    fix: Check and count in one atomic step, in a store that all instances share.
    uses: [storm]
    judge: {storm: quota}

  - <<: *group
    id: rate.retry-after
    title: A refusal says when to return
    does: Reads each refusal of that storm. Retry-After must be digits or an HTTP date, at most two windows and a second away.
    why: Callers that cannot read Retry-After guess, and come back too soon or far too late.
    fix: Send Retry-After on each refusal, as whole seconds, rounded up, or as an HTTP date.
    saw: each refusal had a sound Retry-After
    uses: [storm]
    judge: {storm: retry-after}

  - <<: *group
    id: rate.recovers
    title: A caller that waits is admitted
    does: Storms until it is refused, waits as long as Retry-After says, and sends one request. It must be admitted.
    why: If waiting as told does not help, callers learn to ignore Retry-After.
    fix: Work out Retry-After from when the limiter will next admit a request, and round it up.
    saw: after the wait that was asked for, a request was admitted
    steps:
      - {storm: until-refused, intent: refused}
      - wait: retry-after
      - {call: "${operation}", says: a request was not admitted after the wait that was asked for}

  - <<: *group
    id: rate.no-effect
    title: A throttled request does nothing
    control: request-shows
    needs: [rate_limit.operation, subject.effects]
    does: Storms until a request is refused, and proves by the probe that it had no effect.
    why: A 429 tells the caller that nothing happened, so it will send the request again.
    fix: Apply the limit before any work is done or queued.
    saw: a refused request had no effect
    steps:
      - {storm: until-refused, intent: refused}
      - {probe: "${operation}.effects", intent: refused, expect: {value: 0}, says: a refused request took effect}

  - <<: *group
    id: rate.key-survives
    title: A throttled key can be used later
    control: request-shows
    needs: [rate_limit.operation, subject.idempotency]
    does: Storms until a request is refused, waits, and sends it again with the same key. It must succeed, once.
    why: The caller retries with the same key. If the refusal was stored under it, that intent can never succeed.
    fix: Apply the limit before taking the key, or free the key when the request is throttled.
    saw: a key that had been refused succeeded later, once
    steps:
      - {storm: until-refused, intent: refused}
      - {call: "${operation}", otherwise: inconclusive, says: a fresh key was not admitted either}
      - wait: ${contract.rate_limit.window}
      - {call: "${operation}", intent: refused, raw: true, says: a key that had been throttled did not succeed while a fresh one did}
      - {probe: "${operation}.effects", intent: refused, expect: {value: 1}, says: a throttled request and its retry did not take effect exactly once}

  - <<: *group
    id: rate.isolation
    title: One tenant's flood does not throttle another
    needs: [per-tenant, identities.other_tenant]
    does: Storms until auth is refused, and then sends half the limit as other_tenant. All of that must be admitted.
    why: With one counter for all, any customer can lock out the rest.
    fix: Keep a counter for each authenticated tenant, not for each address or for the whole service.
    saw: while one tenant was refused, another was admitted
    intents:
      check: {as: other_tenant}
    steps:
      - {call: "${operation}", intent: check, otherwise: inconclusive, says: other_tenant's plain request did not succeed}
      - {storm: until-refused, beside: check}
    judge: {storm: isolation}
