shared:
  - &group {for: dependencies, level: must, turn: 1, control: calls-show}
  - &faulted {disturb: "${case.route}", respond: ["${case.fault}", ok]}
  - &ends-well {probe: "${case.effects}", expect: {value: {ge: "${owed}", le: 1}}}

recordings:
  - id: survey
    steps:
      - survey: true

  - id: calls-show
    cases: plain-request
    steps:
      - ${case.request}
      - {probe: "${case.effects}", expect: {value: 1}, final: false}

checks:
  - <<: *group
    id: dependency.failure
    title: A failed call is not taken for a success
    does: Fails one call to each dependency with a 503, and with a closed connection, and then retries as a good caller. A success must have each effect once, a lasting 5xx at most once, and a refusal none.
    why: A caller that is told of a success never asks again, so the charge or the mail that failed is lost for good.
    fix: Respond with a success only once each call has worked, or is queued durably. If one fails, release the key and respond with a 5xx.
    saw: after a 503 and after a closed connection, it ended well
    cases: failed-calls
    steps: [*faulted, *ends-well]

  - <<: *group
    id: dependency.lost-response
    title: A call whose response is lost takes effect once
    needs: [{when: lost-responses, wants: a dependency that is not at_least_once}]
    does: Applies one call and closes its connection; given timeout, also stalls one. It then retries as a good caller. There must be no second effect, and a key may come again only with the same body.
    why: The provider has charged, and the target cannot know. A retry under a new key charges again.
    fix: Derive the provider's key from the order or from the caller's key, so that every attempt, in any process, has the same key and the same body.
    saw: a call whose response was lost took effect once
    cases: lost-responses
    steps: [*faulted, *ends-well]
    judge: {downstream: same-body}

  - <<: *group
    id: dependency.overlap
    title: A key stays claimed during a slow call
    needs: [{when: held-calls, wants: an idempotent operation or the receiver}]
    does: Holds a call for 80% of timeout, or 5s, while a duplicate is sent every 250ms; once it is applied, and once it ends in a 503. Each duplicate must get in_flight, wait or replay, and the work must be done once.
    why: A lock that runs out under a slow provider lets a duplicate do the work again, and a duplicate that is acknowledged early loses the work if the first copy then fails.
    fix: Keep the claim for longer than the work can take, or renew it while the work runs. Give a duplicate a success only once the work is done.
    saw: duplicates during a held call did no second work, and lost none
    cases: held-calls
    steps:
      - {<<: *faulted, meanwhile: duplicates}
      - *ends-well
    judge: {downstream: one-id}

  - <<: *group
    id: dependency.hang-up
    title: A caller that leaves in mid-call can retry
    does: Hangs up while a call is held, lets the call go on, and retries. The work must be done once.
    why: Callers time out most when a provider is slow, which is just when the charge is under way.
    fix: Finish the work and store its response even if the caller has left, or leave the claim so that the retry resumes it under the same downstream key.
    saw: after a hang-up in mid-call, it ended well
    cases: routes
    steps:
      - {<<: *faulted, meanwhile: hang-up}
      - *ends-well

  - <<: *group
    id: dependency.crash
    title: A crash in mid-call loses nothing and repeats nothing
    needs: [hooks.crash]
    does: Runs hooks.crash while a call is held, once applied and once not, and retries for idempotency.lease. The work must be done once.
    why: Deploys and the OOM killer stop workers between the charge and its record. The key then stays claimed for ever, or the retry charges again.
    fix: Give each claim a lease, and let a retry resume the work once that has run out. Derive downstream keys from what is stored, and never keep them only in memory.
    saw: after a crash in mid-call, it ended well
    cases: crashed-calls
    steps:
      - {<<: *faulted, meanwhile: crash}
      - *ends-well

  - <<: *group
    id: dependency.timeout
    title: A call that stalls is left
    level: should
    needs: [{when: timed-routes, wants: a dependency with a timeout}]
    does: Applies one call and never responds. The target must hang up within twice timeout, and the work must be done once.
    why: Calls with no limit pile up behind a provider that hangs, until no worker is left for anything else.
    fix: Set a limit on the whole of each call, and treat a call that passed it as one that may have worked.
    saw: the target left a stalled call, and it ended well
    cases: timed-routes
    steps: [*faulted, *ends-well]
    judge: {downstream: leaves}

  - <<: *group
    id: dependency.throttled
    title: A dependency's Retry-After is kept to
    level: should
    does: "Gives one call a 429 with Retry-After: 1, and sends nothing for that second. The target must not call again more than 50ms early, and the work must then be done once."
    why: A call that returns early is refused again, and uses up the attempts and the quota that other requests need.
    fix: Wait for Retry-After before the next attempt, or give up and respond with a 5xx.
    saw: the target did not call again before Retry-After, and it ended well
    cases: routes
    steps:
      - {<<: *faulted, respond: [429, ok]}
      - *ends-well
    judge: {downstream: waits}

  - <<: *group
    id: dependency.bounded
    title: Retries of a dependency end
    does: Gives every call a 503. One request may cause at most max_attempts calls within limits.settle, and must get a response within limits.timeout.
    why: Endless retries hold the caller and a worker, and multiply the load on a provider that is already down.
    fix: Limit the attempts and their total time, and then respond with a 5xx. Retry at one layer only.
    saw: under endless 503s, the target gave up and responded
    cases: routes
    steps:
      - {<<: *faulted, respond: [503], meanwhile: watch}
    judge: {downstream: bounded}
