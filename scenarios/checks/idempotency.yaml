shared:
  - &group {for: operation, with: idempotency, level: must, control: request-counts}
  - &keyed {when: keyed, wants: a key}
  - &first {call: "${operation}", name: first, otherwise: inconclusive}
  - &shown {probe: "${operation}.effects", expect: {value: {ge: 1}}, final: false, otherwise: inconclusive}
  - &once {probe: "${operation}.effects", expect: {value: 1}}

recordings:
  - id: request-works
    steps:
      - {call: "${operation}", otherwise: inconclusive}

  - id: request-shows
    control: request-works
    steps:
      - {call: "${operation}", otherwise: inconclusive}
      - {probe: "${operation}.effects", expect: {value: 1}, final: false, says: the effects probe does not count one request as one effect}

  - id: request-counts
    control: request-shows
    needs: [subject.effects, *keyed]
    steps:
      - {call: "${operation}", otherwise: inconclusive}
      - {call: "${operation}", key: fresh, unwatched: true, otherwise: stop}
      - probe: "${operation}.effects"
        expect: {value: {ge: "${resources}"}}
        final: false
        says: one ref under two keys made two resources, but the effects probe counts only one, so it could not see a duplicate either; let it list all that have the ref

checks:
  - <<: *group
    id: idempotency.replay
    title: A repeated request acts once
    does: Sends one request ten times with the same key, each on a new connection. All must succeed, with one id and one effect.
    why: A caller that gets no response must be able to send the request again without paying twice.
    fix: Store each key with its response, in the same transaction as the work, and return that response for every repeat.
    saw: ten copies succeeded and acted once
    steps:
      - *first
      - {call: "${operation}", repeat: 9, reconnect: true, says: a repeat of a request that had succeeded did not succeed}
      - {<<: *once, says: ten copies of one request did not take effect exactly once}
    judge: {identity: one}

  - <<: *group
    id: idempotency.faithful
    title: A replay looks like the first response
    level: should
    control: request-works
    needs: [{when: replays, wants: "a key, and duplicates that are replayed"}]
    does: Repeats a request three times, and compares each replay's status, marker, media type, Location and body with the first response's, and its Content-Disposition, Content-Location and Link if it has them.
    why: A caller that missed the first response reads the replay in its place, and needs all that it held.
    fix: Store the status, the Content-Type, the Location and the body with the key. List what may change under idempotency.volatile.
    saw: the replay had the first response's status, media type, Location and body
    steps:
      - *first
      - {call: "${operation}", name: second, repeat: 3, reconnect: true, otherwise: inconclusive, says: there was no replay to judge}
    judge: {same-response: true}

  - <<: *group
    id: idempotency.concurrent
    title: Copies that arrive together act once
    does: Releases limits.duplicates copies of a request at one instant, in three rounds, held back whole or by their last byte. Each round must give one id and one effect.
    why: Retries and double clicks overlap with the first attempt, and slip between a look-up of the key and its insert.
    fix: Take the key with a single atomic insert, such as on a unique index, before any work. Tell the losers that it is in flight.
    saw: in three races, the copies acted once
    rounds: 3
    steps:
      - call: "${operation}"
        repeat: ${contract.limits.duplicates}
        together: true
        name: race
        expect: {outcome: [success, replay, in_flight]}
        says: a copy in the race got neither a replay nor in_flight
      - {call: "${operation}", says: after the race the key did not replay}
      - {<<: *once, says: copies of one request that were released together did not take effect exactly once}
    judge: {identity: one}

  - <<: *group
    id: idempotency.mismatch
    title: A used key with another payload is refused
    needs: [*keyed, edits]
    does: Proves that each vary edit works under a fresh key, then sends it under a used one. With no vary, it changes each number, string and boolean, but for addresses and test-mode flags. It must be refused with no effect, and the original must still replay.
    why: A caller that reuses a key by mistake would otherwise be told that a payment was made which never was.
    fix: Store a digest of the whole parsed payload with the key. When it differs, refuse, and leave the stored record as it is. If some members are left out on purpose, list the others under vary.
    saw: each changed payload was refused, and the original still replayed
    cases: vary
    steps:
      - call: "${operation}"
        intent: fresh
        edit: ${case.edits}
        unwatched: ${case.is_derived}
        otherwise: ${case.if_refused}
        lacks: operations.${operation}.vary
        says: the edit does not succeed under a fresh key; list valid ones under vary
      - *first
      - {call: "${operation}", edit: "${case.edits}", name: changed, expect: {outcome: "${case.outcomes}"}, says: a used key with another payload was not refused as a mismatch}
      - {call: "${operation}", name: again, says: after a mismatch the original request no longer replays}
      - {<<: *once, says: the changed payload took effect, fix: Compare the payload with the stored one before any work is done or queued.}
    judge: {identity: unchanged}

  - <<: *group
    id: idempotency.query-scope
    title: A used key with another query is not replayed
    level: should
    control: request-works
    needs: [*keyed, {when: query-values, wants: a value in the query that can be changed}]
    does: Sends a used key with another value in each query parameter. It may run or be refused, but must not get the first response.
    why: The query is a part of the request, so its caller would be told that something was done which was not.
    fix: Put the query's parameters, sorted, into the digest that is stored with the key.
    saw: a used key with another value in the query ran or was refused
    cases: query-values
    steps:
      - {call: "${operation}", intent: fresh, query: "${case.query}", unwatched: true, otherwise: skip, says: no other value in the query succeeds under a fresh key}
      - *first
      - {call: "${operation}", query: "${case.query}", name: second, expect: {outcome: [success, refused]}, says: a used key with another query neither ran nor was refused}
      - {call: "${operation}", name: again, expect: {outcome: any}}
    judge: {same-response: query}

  - <<: *group
    id: idempotency.canonical
    title: The same payload, written differently, still replays
    level: should
    needs: [*keyed, fields]
    does: Repeats a request with its members reordered at every depth, with other spacing and with needless escapes, or a multipart one with another boundary. It must replay.
    why: Many serialisers keep no order of members, so an honest retry may differ in its bytes.
    fix: Take the digest of the parsed payload, with its members sorted at every depth, and not of the raw bytes.
    saw: the payload replayed however it was written
    cases: encodings
    steps:
      - *first
      - {call: "${operation}", encode: "${case.encode}", says: the same payload in other bytes did not replay}
      - {<<: *once, says: the same payload in other bytes took effect again}
    judge: {identity: one}

  - <<: *group
    id: idempotency.distinct-keys
    title: Keys that differ only at the end are different keys
    does: Sends two intents whose keys differ in the last character, also at max_length. Both must take effect.
    why: A store that cuts keys short takes two intents for one, and the second is lost.
    fix: Store the whole key, or a digest of the whole key, in a column that fits max_length.
    saw: keys that differed in the last character both succeeded
    control: request-shows
    needs: [*keyed]
    cases: key-lengths
    intents:
      main: {key_length: "${case.length}"}
      twin: {key_near: main}
    steps:
      - {call: "${operation}", name: first, says: a key of an allowed length did not succeed}
      - {call: "${operation}", intent: twin, name: second, says: a key that differs in its last character did not succeed}
      - {probe: "${operation}.effects", intent: twin, expect: {value: {ge: 1}}, final: false, says: a key that differs in its last character took no effect}
    judge: {identity: separate}

  - <<: *group
    id: idempotency.key-required
    title: A request with no key is refused
    control: request-shows
    needs: [*keyed, subject.idempotency.required]
    does: Sends the request with no key, and with an empty one. Both must be refused as missing, with no effect.
    why: A write without a key cannot be retried safely, and its caller should learn that at once.
    fix: Refuse a missing or empty key before any work is done.
    saw: no key and an empty key were refused, with no effect
    cases:
      - {title: no key, key: none}
      - {title: an empty key, key: ""}
    steps:
      - {call: "${operation}", key: "${case.key}", expect: {outcome: missing}, says: the request was not refused for its missing key}
      - {probe: "${operation}.effects", expect: {value: 0}, says: the refused request took effect}

  - <<: *group
    id: idempotency.key-too-long
    title: An overlong key is refused
    level: should
    control: request-works
    needs: [*keyed, subject.idempotency.max_length]
    does: Sends a random key that is longer than max_length. It must get a 4xx.
    why: A key that does not fit is cut short or breaks the store, and either way protects nothing.
    fix: Check the key's length first, and respond with 400.
    saw: a key past max_length got a 4xx
    cases: overlong-key
    intents:
      main: {key_length: "${case.length}"}
    steps:
      - {call: "${operation}", expect: {outcome: refused}, says: a key past max_length was not refused}

  - <<: *group
    id: idempotency.tenant-scope
    title: Each tenant has keys of its own
    control: request-shows
    needs: [*keyed, identities.other_tenant]
    does: Sends the same key and ref as auth and as other_tenant. Each must get a resource of its own, and the first must still replay.
    why: With one space of keys for all, a customer can block another's request or be handed another's response.
    fix: Make the tenant part of the stored key.
    saw: another tenant with the same key got a resource of its own
    intents:
      check: {as: other_tenant}
      other: {as: other_tenant, ref_of: main, key_of: main}
    steps:
      - {call: "${operation}", intent: check, name: plain, otherwise: inconclusive, says: other_tenant's plain request did not succeed}
      - {<<: *shown, intent: check, says: the effects probe does not see other_tenant's request}
      - {call: "${operation}", intent: check, name: repeat, expect: {outcome: any}}
      - *first
      - *shown
      - {call: "${operation}", intent: other, name: second, says: another tenant could not use the same key}
      - {probe: "${operation}.effects", intent: other, expect: {value: {ge: 1}}, final: false, says: another tenant's request with the same key took no effect}
      - {call: "${operation}", name: again, expect: {outcome: any}}
    judge: {identity: separate}

  - <<: *group
    id: idempotency.operation-scope
    title: A key never brings back another operation's response
    control: request-shows
    needs: [*keyed, other-operation]
    does: Uses a key on one operation and then on another, with the very same payload too if two are written alike. The second may run or be refused, but must not get the first one's response.
    why: A caller that uses one key for a payment and its refund would be shown the payment, and believe that it was refunded.
    fix: Make the method and the route part of the stored key, or of the digest that is compared.
    saw: the key on another operation did not return the first response
    cases: other-operation
    intents:
      check: {operation: "${case.operation}"}
      other: {operation: "${case.operation}", key_of: main, ref_of: "${case.ref_of}"}
    steps:
      - {call: "${case.operation}", intent: check, otherwise: inconclusive, says: the other operation's plain request did not succeed}
      - {<<: *shown, probe: "${case.operation}.effects", intent: check, says: the other operation's probe does not see its request}
      - *first
      - {call: "${case.operation}", intent: other, expect: {outcome: [success, refused]}, name: "${case.label}", says: the other operation neither ran nor was refused}
      - {probe: "${case.operation}.effects", intent: other, expect: {value: {ge: "${succeeded}"}}, final: false, says: the other operation responded with a success but did not run}
    judge: {same-response: false}

  - <<: *group
    id: idempotency.replay-auth
    title: A replay needs credentials
    control: request-works
    needs: [*keyed, auth, {when: impostors, wants: a request that is not public}]
    does: Repeats a request with its key, but with no credentials and with each kind of bad ones that auth.required sends. It must be refused, and not get the stored body.
    why: Keys turn up in logs and are no secret, so a key alone must not fetch the stored response.
    fix: Authenticate before looking up the key.
    saw: a used key with missing or bad credentials was refused
    cases: impostors
    steps:
      - *first
      - {call: "${operation}", as: "${case.as}", altered: "${case.altered}", name: second, expect: {outcome: [unauthenticated, refused]}, says: a used key with no valid credentials was not refused}
    judge: {same-response: withheld}

  - <<: *group
    id: idempotency.lost-response
    title: A retry after a lost response acts once
    does: Hangs up as soon as a request has left, and at a quarter, a half and three quarters of its usual time, and sends it again. The retry must succeed within limits.settle, with one effect.
    why: This is the case that keys exist for, and servers often stop a handler, or skip its last step, when the caller hangs up.
    fix: Finish the work and store its response whether or not the connection is still open.
    saw: after a hang-up, the retry succeeded and the request acted once
    # Which moments show one fault differs from run to run, so to a baseline they are one case.
    cases:
      - {title: &moments at one or more of four moments, share: 0, moment: hung up at once}
      - {title: *moments, share: 0.25, moment: hung up a quarter of the way}
      - {title: *moments, share: 0.5, moment: hung up half-way}
      - {title: *moments, share: 0.75, moment: hung up three quarters of the way}
    steps:
      - {call: "${operation}", hangup: 0s, hangup_at: "${case.share}", name: "${case.moment}"}
      - wait: 50ms
      - {call: "${operation}", until: "${contract.limits.settle}", expect: {outcome: [success, replay]}, says: after a hang-up the retry did not succeed within limits.settle}
      - {call: "${operation}", says: after a hang-up and a retry the key did not replay}
      - {<<: *once, says: a request and its retry after a hang-up did not take effect exactly once}
    judge: {identity: one}

  - <<: *group
    id: idempotency.after-failure
    title: A failure does not strand the key
    needs: [hooks.fail_next]
    does: Runs hooks.fail_next, lets a request fail, and sends it again. The retry must succeed, or repeat the error unless failures are released, with one effect at most.
    why: A key that stays in flight after a failure blocks its intent for good, and a half-done attempt doubles it.
    fix: On a failure, roll the work back and free the key. Store the error under it only if idempotency.failures allows that.
    saw: after a failure, the retry got a result and the request acted at most once
    cases: failures
    steps:
      - hook: fail_next
      - {call: "${operation}", expect: {outcome: failure}, otherwise: inconclusive, says: hooks.fail_next caused no failure}
      - {call: "${operation}", expect: {outcome: "${case.outcomes}"}, says: "${case.says}"}
      - {probe: "${operation}.effects", expect: {value: {ge: "${succeeded}", le: 1}}, says: a failed request and its retry did not add up to one effect}

  - <<: *group
    id: idempotency.retention
    title: A key is kept for as long as promised
    needs: [*keyed, subject.idempotency.ttl, short-ttl]
    does: Repeats a request after 80% of ttl. It must replay. It does not apply if that is longer than limits.max_wait.
    why: Callers plan their retries by the promised time, and a key that is dropped early lets a late one act again.
    fix: Keep keys for at least ttl, in a store that does not evict them under pressure.
    saw: the key still replayed at 80% of ttl
    cases: retention
    steps:
      - *first
      - wait: ${case.wait}
      - {call: "${operation}", says: the key no longer replayed}
      - {<<: *once, says: the key was forgotten and the request took effect again}
    judge: {identity: one}

  - <<: *group
    id: idempotency.restart
    title: A key outlives a restart
    needs: [hooks.restart]
    alone: true
    does: Sends a request, runs hooks.restart, and sends it again. It must replay.
    why: A deploy cuts connections, so it causes retries just when keys held in memory are lost.
    fix: Keep keys in the same durable store as the work that they guard.
    saw: the key still replayed after a restart
    steps:
      - *first
      - *shown
      - hook: restart
      - {call: "${operation}", says: after a restart the key did not replay}
      - {<<: *once, says: after a restart the request did not stand at exactly one effect}
    judge: {identity: one}
