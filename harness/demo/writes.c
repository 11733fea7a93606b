/* A keyed write: claim the key, take as long as a database might, then store the response or give the key
 * back. */
#include "parts.h"

#include <string.h>

enum { MAX_KEY_LENGTH = 64 };

static const double write_time = 0.003;
/* Long enough for a caller on a busy machine to hang up first. */
static const double slow_write_time = 0.1;

static const char *key_of(const struct call *call)
{
    const char *key = demo_header(call, "Idempotency-Key");

    return key && *key ? key : NULL;
}

static struct response commit(struct call *call)
{
    if (demo_must_fail(call, text_at(call->json, "reference"))) {
        if (!faulty(call, FAULT_KEY_STUCK))
            demo_key_release(call);
        return demo_refuse(call, PROBLEM_INTERNAL);
    }

    struct response response = call->route->handle(call);
    bool succeeded = response.status < 300;

    /* A handler that holds the call sees to its key too. */
    if (response.status == 0)
        return response;
    if (succeeded && !call->loses_key && !(faulty(call, FAULT_HANGUP_FORGETS) && demo_caller_left(call)))
        demo_key_store(call, response);
    else
        demo_key_release(call);
    if (succeeded && faulty(call, FAULT_WRITE_AWAITS_WEBHOOK)) {
        json_decref(response.body);
        return demo_await_delivery(call);
    }
    return response;
}

static struct response turn_away(struct call *call)
{
    if (faulty(call, FAULT_LIMIT_AFTER_WRITE))
        json_decref(commit(call).body);
    if (faulty(call, FAULT_STORED_429))
        demo_key_store(call, (struct response){.status = 429});
    return demo_throttle(call);
}

/* Only new work counts against the quota: a replay costs nothing, and a caller needs it most when busy. */
static struct response begin(struct call *call)
{
    if ((call->route->traits & ROUTE_LIMITED) && !demo_admit(call))
        return turn_away(call);
    if (faulty(call, FAULT_RACE))
        return demo_hold(call, RACE_WINDOW, commit);
    demo_key_claim(call);
    return demo_hold(call, faulty(call, FAULT_HANGUP_FORGETS) ? slow_write_time : write_time, commit);
}

static struct response replay(struct call *call)
{
    struct response response = demo_key_response(call);

    if (response.status == 429)
        return demo_throttle(call);
    demo_signal(call->demo, SIGNAL_REPLAY, key_of(call));
    if (!faulty(call, FAULT_UNMARKED_REPLAY))
        demo_add_header(call, "Idempotent-Replayed", "true");
    return response;
}

struct response demo_write(struct call *call)
{
    const char *key = key_of(call);

    if (!key && !faulty(call, FAULT_KEY_OPTIONAL))
        return demo_refuse(call, PROBLEM_KEY_MISSING);
    if (key && strlen(key) > MAX_KEY_LENGTH && !faulty(call, FAULT_KEY_UNBOUNDED))
        return demo_refuse(call, PROBLEM_KEY_TOO_LONG);
    if (!demo_parse_body(call))
        return demo_refuse(call, PROBLEM_MALFORMED);
    if (!key || faulty(call, FAULT_KEY_IGNORED))
        key = demo_new_id(call, "key");

    switch (demo_key_look_up(call, key)) {
    case KEY_MISMATCH:
        return demo_refuse(call, PROBLEM_KEY_REUSED);
    case KEY_IN_FLIGHT:
        return demo_refuse(call, PROBLEM_KEY_IN_FLIGHT);
    case KEY_RESPONDED:
        return replay(call);
    default:
        return begin(call);
    }
}

bool demo_is_repeat(struct call *call)
{
    const char *key = key_of(call);

    return key && demo_parse_body(call) && demo_key_look_up(call, key) == KEY_RESPONDED;
}
