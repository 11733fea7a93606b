#include "kontrak/runtime/operation.h"

#include "kontrak/client/send.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/outcome.h"

struct route route_of_request(const struct value *operation)
{
    return (struct route){ROLE_REQUEST, value_get(operation, "request")};
}

struct route route_of_read(const struct value *operation)
{
    return (struct route){ROLE_READ, value_get(operation, "read")};
}

int operation_aim(struct outgoing *out, struct value **overrides, struct case_context *context,
                  const struct actor *actor, struct route route)
{
    const struct intent *intent = actor->intent;
    struct scope *scope = ARENA_NEW(context->arena, struct scope);

    *overrides = value_map(context->arena);
    *scope = (struct scope){.parent = &intent->scope, .variables = *overrides};
    *out = (struct outgoing){.role = route.role,
                             .request = route.request,
                             .intent = intent,
                             .scope = scope,
                             .sets_key = route.role != ROLE_READ,
                             .key = intent_get(intent, "key")};
    if (route.role == ROLE_REQUEST)
        return 0;
    if (out->sets_key) {
        out->key = intent_fresh_key(intent, 0);
        value_set(context->arena, *overrides, "key", out->key);
    }
    if (!intent_get(intent, "id") && template_mentions(route.request, "id"))
        return finding_unsure(&context->finding, "the request's response has no id at %s",
                              location_describe(context->arena, value_get(intent->subject.section, "id")));
    return 0;
}

int operation_try(struct move *out, struct case_run *run, struct case_context *context, struct actor *actor,
                  struct route route)
{
    struct attempt attempt = {.actor = actor};
    struct outgoing outgoing;
    struct value *overrides;

    if (operation_aim(&outgoing, &overrides, context, actor, route) < 0 ||
        client_send(&attempt.exchange, context, &outgoing) < 0)
        return -1;
    *out = actor_absorb(run, &attempt);
    exchange_release(attempt.exchange);
    return 0;
}

int operation_call(struct case_run *run, struct case_context *context, struct actor *actor,
                   struct route route)
{
    struct move move;

    if (operation_try(&move, run, context, actor, route) < 0)
        return -1;
    history_add(&run->history, move);
    if (move.is_admitted)
        return 0;
    return attempt_fail(context, &(struct attempt){.actor = actor, .exchange = move.exchange},
                        OUTCOMES(OUTCOME_SUCCESS));
}
