shared:
  - &group {for: rate_limit, level: must, control: request-works}

recordings:
  - id: storm
    steps:
      - storm: full

# In this order, each check finds the limit used up by the one before, and only the last two wait for it again.
checks:
  - <<: *group
    id: rate.enforced
    title: A flood is throttled cleanly
    does: Waits for the limit to come back, then sends four times as much. Once the limit is nearly used up, the rest leave at one instant, on up to 1,000 connections. Some must be refused as limited, and all the others must succeed.
    why: Without a limit one caller's retry loop takes the service down, and a 5xx in its place only brings more retries.
    fix: Count requests ahead of the work, and answer those past the limit with 429.
    uses: [storm]
    judge: {storm: enforced}

  - <<: *group
    id: rate.quota
    title: About the quota is admitted
    level: should
    does: Counts what that storm got admitted. It may be the limit, what refills meanwhile, and one more, and must be half of the limit at least. A storm that misses is repeated, to rule out a window's edge.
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
    uses: [storm]
    judge: {storm: recovers}

  - <<: *group
    id: rate.headers
    title: The remaining count is sound
    level: should
    does: Reads the RateLimit and X-RateLimit headers of that storm. A remaining count is never negative, and on an admitted request it is below its limit.
    why: Callers pace themselves by the count, and one that is too high sends them into a refusal.
    fix: Work out the count after this request has been taken off, and stop it at zero.
    saw: no remaining count was negative, or as high as its limit on an admitted request
    uses: [storm]
    judge: {storm: headers}

  - <<: *group
    id: rate.bypass
    title: The limit holds however a request is written
    level: should
    does: While plain requests are refused, sends some that claim another address, or spell the path otherwise. They may succeed no more often than plain ones between them, but for what refills.
    why: A limit that the caller can step around with a header or a slash stops only those who mean no harm.
    fix: Count by the authenticated caller and the matched route. Take an address only from the header that your own proxy writes.
    saw: no claimed address or other spelling of the path got past the limit
    cases:
      - {title: another X-Forwarded-For, disguise: X-Forwarded-For}
      - {title: another X-Real-IP, disguise: X-Real-IP}
      - {title: another Forwarded, disguise: Forwarded}
      - {title: a doubled slash, disguise: doubled-slash}
      - {title: a last slash, disguise: last-slash}
      - {title: a percent-encoded letter, disguise: percent-encoding}
    steps:
      - {storm: until-refused, disguise: "${case.disguise}"}
    judge: {storm: bypass}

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
      - {storm: until-refused, beside: check}
    judge: {storm: isolation}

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
      - storm: rest
      - {call: "${operation}", intent: refused, raw: true, says: a key that had been throttled did not succeed while a fresh one did}
      - {probe: "${operation}.effects", intent: refused, expect: {value: 1}, says: a throttled request and its retry did not take effect exactly once}
