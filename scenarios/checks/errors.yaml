shared:
  - &group {for: operations, level: must, control: request-works}
  - &watcher {<<: *group, needs: [errors.code], uses: [sample]}
  - &first {call: "${operation}", otherwise: inconclusive}
  - &read {call: "${operation}.read", expect: {outcome: success}, until: "${contract.limits.settle}"}

# What every watcher gets to see, whichever other checks run: each kind of response that a full run causes with no storm, hook or
# command. A request named `wrong` or `invalid` is one that should be refused.
recordings:
  - id: sample
    uses: [sample-replay, sample-race, sample-mismatch, sample-no-key, sample-long-key, sample-other-operation, sample-read,
           sample-broken, sample-invalid, sample-bad-credentials, sample-course, sample-actions, sample-update]
  - id: sample-replay
    needs: [subject.idempotency]
    steps: [*first, &any {call: "${operation}", expect: {outcome: any}}]
  - id: sample-race
    needs: [subject.idempotency]
    steps: [{<<: *any, repeat: "${contract.limits.duplicates}", concurrency: "${contract.limits.duplicates}"}]
  - id: sample-mismatch
    needs: [subject.idempotency, edits]
    cases: vary
    steps:
      - {call: "${operation}", intent: fresh, edit: "${case.edits}", unwatched: "${case.is_derived}", otherwise: stop}
      - *first
      - {<<: *any, name: wrong, edit: "${case.edits}"}
  - id: sample-no-key
    needs: [subject.idempotency.required]
    cases: [{key: none}, {key: ""}]
    steps: [{<<: *any, name: wrong, key: "${case.key}"}]
  - id: sample-long-key
    needs: [subject.idempotency.max_length]
    cases: overlong-key
    intents:
      main: {key_length: "${case.length}"}
    steps: [{<<: *any, name: wrong}]
  - id: sample-other-operation
    needs: [subject.idempotency, other-operation]
    cases: other-operation
    intents:
      other: {operation: "${case.operation}", key_of: main}
    steps: [*first, {<<: *any, call: "${case.operation}", intent: other, otherwise: stop}]
  - id: sample-read
    needs: [subject.read]
    steps: [*first, &readable {<<: *read, otherwise: stop}, {<<: *any, call: "${operation}.read", id: unknown}]
  - id: sample-broken
    needs: [json-body]
    cases: broken-bodies
    steps:
      - &make {<<: *first, when: "${case.updates}"}
      - &look {<<: *readable, when: "${case.reads}"}
      - {<<: *any, call: "${operation}${case.route}", name: wrong, encode: broken}
  - id: sample-invalid
    needs: [subject.request_schema, violations]
    cases: violations
    steps: [{<<: *any, name: "${case.label}", edit: "${case.edits}", remove: "${case.removals}", only_if_invalid: true, otherwise: stop}]
  - id: sample-course
    needs: [subject.lifecycle.settles_within, subject.read]
    steps: [*first, {follow: final, otherwise: stop}]
  - id: sample-actions
    needs: [subject.lifecycle, subject.actions, subject.read]
    cases: actions
    steps:
      - *first
      - {reach: "${case.from}", or: "${case.or}", otherwise: stop}
      - {<<: *any, call: "${operation}.actions.${case.action}", when: "${case.allowed}"}
      - {<<: *any, call: "${operation}.actions.${case.action}", when: "${case.refusal}", name: wrong}
      - {<<: *any, call: "${operation}.read"}
  - id: sample-update
    needs: [subject.lifecycle, subject.update, subject.version, subject.read]
    steps:
      - *first
      - *readable
      - {call: "${operation}.update", otherwise: stop}
      - {follow: new-version, otherwise: stop}
      - {<<: *any, call: "${operation}.update", name: wrong, version: stale, otherwise: stop}

checks:
  - <<: *group
    id: errors.malformed
    title: Broken JSON is the caller's error
    needs: [json-body]
    does: Sends a JSON body that is cut short to each operation, and to its update. The response must be errors.malformed.
    why: A 5xx invites the caller to retry what can never work, and a 2xx hides that nothing was done.
    fix: Catch the parser's error, and answer 400 in the usual envelope.
    saw: JSON that was cut short was refused
    cases: broken-bodies
    steps:
      - *make
      - {<<: *look, otherwise: inconclusive}
      - call: "${operation}${case.route}"
        name: wrong
        encode: broken
        expect: {outcome: "${case.outcome}"}
        says: broken JSON was not refused as malformed

  - <<: *group
    id: errors.not-found
    title: An unknown id is not found
    needs: [subject.read]
    does: Reads an unknown id that is shaped like a real one. The response must be errors.not_found.
    why: After a lost response, a caller has to tell a resource that does not exist from a server in trouble.
    fix: Answer 404 when the look-up finds nothing.
    saw: an unknown id was answered as not found
    steps:
      - *first
      - {<<: *read, otherwise: inconclusive}
      - {call: "${operation}.read", id: unknown, expect: {outcome: not_found}, says: an unknown id was not answered as not found}

  - <<: *watcher
    id: errors.envelope
    title: Every error has the declared fields
    does: Watches every error for the fields declared under errors, and holds it to errors.schema.
    why: Callers parse all errors with one piece of code, and it breaks on the one that a proxy or a framework wrote.
    fix: Send every error through one handler, those of the router, the parser and the rate limiter too.
    saw: every error had each declared field
    watch: {envelope: true}

  - <<: *watcher
    id: errors.consistent
    title: An error code always has the same status
    does: Watches that one error code always has one status, and that missing and mistyped fields are refused with one status. RFC 9457's about:blank is no code.
    why: Some callers branch on the status and some on the code, and both must come to the same decision.
    fix: Keep one table from code to status, and give different failures different codes.
    saw: each code came with one status
    watch: {mapping: true}

  - <<: *watcher
    id: errors.not-in-success
    title: No success carries an error code
    does: Watches that no response to a write carries an error code unless errors.when makes it an error. If the plain request has a value there too, only another value counts, in the response to a request that should have been refused.
    why: Libraries, proxies and monitors go by the status, so an error in a 200 is taken for a success.
    fix: Give each failure a 4xx or 5xx status. If yours are told apart in another way, say how in errors.when.
    saw: no success of a write carried an error code
    watch: {code-in-success: true}

  - <<: *watcher
    id: errors.retryable
    title: The retryable flag is right
    needs: [errors.retryable]
    does: Watches that the flag is true on 408, 429 and 503, and false on 400, 401, 403, 404 and 422, in_flight and limited aside.
    why: A wrong flag makes callers hammer a request that cannot work, or give up on one that would.
    fix: Set the flag for timeouts, throttling and outages, and clear it for the caller's own mistakes.
    saw: the retryable flag was right on each error whose status decides it
    watch:
      retryable: {"yes": [408, 429, 503], "no": [400, 401, 403, 404, 422]}

  - <<: *group
    id: errors.no-internals
    title: No response shows a stack trace
    level: should
    uses: [sample]
    does: Watches every response for the stack traces of common languages.
    why: A trace shows paths, libraries and their versions to anyone who can cause an error.
    fix: Log the trace with the request id, and send only the id. Turn off the framework's debug mode.
    saw: no response held a stack trace
    watch:
      # Each also matches where JSON or HTML has escaped the trace. Each begins with a fixed character, which is much faster.
      stack-trace:
        - 'Traceback \(most recent call last\)'                                                  # Python
        - 'File (\\?"|&quot;)[^"\n]{1,300}\.py(\\?"|&quot;), line \d'
        - '\bat (async |[^\n"(]{1,200} \()?(file:|node:|[A-Z]:\\|\\?/)[^\s"]{1,300}:\d+:\d+'     # JavaScript
        - '\bat [^\n"(]{1,200} \([^\s"]{1,300}\.[cm]?[jt]sx?:\d+:\d+\)'
        - '\((?<=[\w$>]\()[\w$]{1,100}\.(java|kt|scala|groovy|clj):\d+\)'                        # JVM
        - '\) in [^\n"]{1,300}\.(cs|vb|fs):line \d|\bat (System|Microsoft)\.[\w.`+]{1,200}\('    # .NET
        - 'goroutine \d+ \[[a-z ]+\]:|\.go:\d+ \+0x[0-9a-f]'                                     # Go
        - "\\.rb:\\d+:in ([`']|&#39;)"                                                           # Ruby
        - '#\d+ [^\s"]{1,300}\.php\(\d+\)|\.php(</b>)? on line (<b>)?\d'                         # PHP
        - '\.php\\?",\s*\\?"line\\?":\s*\d'
        - 'stack backtrace:|panicked at [^\n"]{1,300}\.rs:\d'                                    # Rust
        - '\) lib\\?/[\w/\\]{1,200}\.exs?:\d+:'                                                  # Elixir
