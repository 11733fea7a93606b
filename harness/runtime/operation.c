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

int operation_aim(struct outgoing *out, struct value *overrides, struct case_context *context,
                  const struct actor *actor, struct route route)
{
    const struct intent *intent = actor->intent;

    *out = (struct outgoing){.role = route.role,
                             .request = route.request,
                             .intent = intent,
                             .scope = scope_with(context->arena, &intent->scope, overrides),
                             .sets_key = route.role != ROLE_READ,
                             .key = intent_get(intent, "key")};
    if (route.role == ROLE_REQUEST)
        return 0;
    if (out->sets_key) {
        out->key = intent_fresh_key(intent, 0);
        value_set(context->arena, overrides, "key", out->key);
    }
    if (!intent_get(intent, "id") && template_mentions(route.request, "id"))
        return finding_unsure(&context->finding, "the request's response has no id at %s",
                              location_describe(context->arena, value_get(intent->subject.section, "id")));
    return 0;
}

struct outgoing operation_outgoing(const struct actor *actor)
{
    const struct intent *intent = actor->intent;

    return (struct outgoing){.role = ROLE_REQUEST,
                             .request = value_get(intent->subject.section, "request"),
                             .intent = intent,
                             .scope = &intent->scope,
                             .sets_key = true,
                             .key = intent_get(intent, "key")};
}

int operation_try(struct move *out, struct case_run *run, struct case_context *context, struct actor *actor,
                  struct route route)
{
    struct attempt attempt = {.actor = actor};
    struct outgoing outgoing;

    if (operation_aim(&outgoing, value_map(context->arena), context, actor, route) < 0 ||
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
