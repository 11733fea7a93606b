shared:
  - &group {for: operations, level: must, control: request-works, uses: [sample]}

checks:
  - <<: *group
    id: trace.request-id
    title: Every response has a request id
    needs: [request_id]
    does: Watches that every response, errors and 429s too, has an id at request_id. A placeholder such as "undefined" is none, and a 204 needs none in its body.
    why: The id is what a caller quotes to your support, and it is needed most on errors and throttled requests.
    fix: Set it in the outermost layer, ahead of authentication and the rate limiter.
    saw: every response had a request id
    watch: {present: request_id}

  - <<: *group
    id: trace.unique
    title: Request ids are not reused
    needs: [request_id|errors.request_id]
    does: Watches that no two responses share a request id, but for replays of one key.
    why: An id that many requests share leads to none of them in the logs.
    fix: Draw a random id for each request, also on the paths that end in an error.
    saw: no two responses shared a request id, replays aside
    watch: {unique: true}

  - <<: *group
    id: trace.matches
    title: An error's body and header name the same request
    level: should
    needs: [request_id, errors.request_id]
    does: Watches that each error has the same id at errors.request_id as at request_id. A replayed error may keep its first id in the body.
    why: A caller may quote either, and only one of them will be in the logs.
    fix: Make the id once for each request, and use that value in both places.
    saw: no error had one id in its body and another in its header
    watch: {same-id: true}

  - <<: *group
    id: trace.trace-id
    title: Every response has a trace id
    needs: [trace_id]
    does: Watches that every response has an id at trace_id. One of all zeros is none.
    why: The trace id ties a request to what it caused in other services.
    fix: Set it in the outermost layer, so that errors have it too.
    saw: every response had a trace id
    watch: {present: trace_id}
