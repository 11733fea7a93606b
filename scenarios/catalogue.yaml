# The files of checks/, in the order of reports, and the two checklists.
groups: [idempotency, errors, schema, auth, trace, rate, lifecycle, rollback, receiver, sender, client, dependency, logs, metrics, explore]

# The recordings that `causes: signals` chooses from.
signals: [replay, duplicate, rejected, retry, transition]

checklist:
  - id: contract-1
    title: Do important writes take an idempotency key?
    checks: [idempotency.replay, idempotency.faithful, idempotency.concurrent, idempotency.distinct-keys,
             idempotency.key-required, idempotency.key-too-long, idempotency.tenant-scope,
             idempotency.operation-scope, idempotency.retention,
             dependency.overlap]
  - id: contract-2
    title: Is a key reused with another payload refused?
    checks: [idempotency.mismatch, idempotency.canonical, idempotency.query-scope]
  - id: contract-3
    title: Are fields, types and enums strict?
    checks: [schema.request, schema.response, schema.explicit]
  - id: contract-4
    title: Are states and transitions declared and kept?
    checks: [lifecycle.initial, lifecycle.transitions, lifecycle.settles, lifecycle.version, lifecycle.actions,
             lifecycle.stale-update, lifecycle.race]
  - id: contract-5
    title: Are statuses and error codes consistent?
    checks: [errors.malformed, errors.not-found, errors.envelope, errors.consistent, errors.not-in-success,
             errors.no-internals]
  - id: contract-6
    title: Can a caller tell what is safe to retry?
    checks: [errors.retryable, rate.retry-after]
  - id: contract-7
    title: Do retries back off and end?
    checks: [client.retries, client.backoff, client.backoff-grows, client.bounded, client.jitter,
             client.no-blind-retry, client.timeout, sender.retries, sender.backoff, sender.bounded, sender.stops,
             sender.timeout, sender.non-blocking,
             dependency.timeout, dependency.bounded]
  - id: contract-8
    title: Do events carry an id, a time, a signature and a resource?
    checks: [sender.delivers, sender.signature, sender.envelope, sender.stable-id, sender.no-redirect,
             sender.fresh-timestamp]
  - id: contract-9
    title: Does the receiver handle duplicates and disorder?
    checks: [receiver.duplicate, receiver.concurrent, receiver.out-of-order, receiver.final-stays,
             receiver.race, receiver.same-time, receiver.batch, receiver.after-failure, receiver.tolerant]
  - id: contract-10
    title: Can the latest state be fetched?
    checks: [lifecycle.readable, sender.history, sender.after-commit]
  - id: contract-11
    title: Does every response carry a request id?
    checks: [trace.request-id, trace.unique, trace.matches]
  - id: contract-12
    title: Are replays, duplicates, retries and transitions logged and counted?
    checks: [logs.signals, metrics.signals]
  - id: release-1
    title: Can only the service account read the secrets?
    checks: []
  - id: release-2
    title: Are payloads validated?
    checks: [schema.request, errors.malformed]
  - id: release-3
    title: Does a re-sent request act once?
    checks: [idempotency.replay, idempotency.concurrent, idempotency.lost-response, idempotency.after-failure,
             idempotency.restart, client.key, client.same-body,
             dependency.failure, dependency.lost-response, dependency.hang-up, dependency.crash]
  - id: release-4
    title: Does a 429 say when to return, and does the client listen?
    checks: [rate.enforced, rate.quota, rate.retry-after, rate.recovers, rate.no-effect, rate.key-survives,
             rate.isolation, rate.headers, rate.bypass, client.retry-after, client.odd-retry-after,
             dependency.throttled]
  - id: release-5
    title: Are webhooks verified and deduplicated?
    checks: [receiver.accepts, receiver.forged, receiver.forged-status, receiver.unsigned-state, receiver.stale,
             receiver.future, receiver.raw-body, receiver.rotation, receiver.poison, receiver.duplicate]
  - id: release-6
    title: Can a request be traced through the logs?
    checks: [trace.trace-id, logs.request-id, client.request-id, client.exit-status]
  - id: release-7
    title: Do long operations have a status and a way back?
    checks: [rollback.status, rollback.compensates, rollback.spares-success]
  - id: release-8
    title: Are tokens scoped, short-lived and kept secret?
    checks: [auth.required, auth.scope, auth.isolation, auth.short-lived, auth.no-echo, idempotency.replay-auth,
             logs.no-secrets, client.no-secret-leak, client.token-refresh]
