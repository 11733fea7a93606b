#include "kontrak/client/action.h"

#include "kontrak/client/send.h"
#include "kontrak/client/webhook.h"
#include "kontrak/model/response.h"

static int perform(struct exchange **out, struct case_context *context, const struct outgoing *outgoing)
{
    const struct value *command = value_get(outgoing->request, "command");
    const struct scope *scope = outgoing->scope ? outgoing->scope : &outgoing->intent->scope;

    if (command)
        return command_run(out, context, outgoing->role, command, scope);
    if (outgoing->role == ROLE_WEBHOOK)
        return delivery_send(out, context, outgoing);
    return client_send(out, context, outgoing);
}

int action_try(struct exchange **out, struct case_context *context, const struct outgoing *outgoing)
{
    if (perform(out, context, outgoing) < 0)
        return -1;
    exchange_hold(*out, context->arena);
    exchange_release(*out);
    return 0;
}

int action_require_success(struct case_context *context, struct exchange *exchange)
{
    if (exchange->status / 100 == 2)
        return 0;
    finding_cite(&context->finding, exchange);
    finding_compare(&context->finding, "2xx",
                    response_describe(context->arena, exchange, context->run->contract));
    return finding_unsure(&context->finding, "the %s request got %d", role_name(exchange->role),
                          exchange->status);
}

int action_run(struct exchange **out, struct case_context *context, const struct outgoing *outgoing)
{
    return action_try(out, context, outgoing) < 0 ? -1 : action_require_success(context, *out);
}

int action_found_nothing(struct case_context *context, struct exchange *exchange, const char *what,
                         const struct value *location)
{
    if (exchange->unread)
        return finding_unread(&context->finding, exchange);
    finding_cite(&context->finding, exchange);
    return finding_unsure(&context->finding, "the %s's response has no %s at %s", role_name(exchange->role),
                          what, location_describe(context->arena, location));
}

int actions_run(struct case_context *context, struct intent *intent, const struct value *actions)
{
    FOR_ITEMS (action, actions) {
        const struct value *captures = value_get(action, "capture");
        struct exchange *exchange;

        if (action_run(&exchange, context,
                       &(struct outgoing){.role = ROLE_SETUP, .request = action, .intent = intent}) < 0)
            return -1;
        FOR_MEMBERS (capture, captures) {
            const struct value *found = response_read(exchange, capture->value);

            if (!found)
                return action_found_nothing(context, exchange, "value", capture->value);
            intent_set(intent, capture->key->text, found);
        }
    }
    return 0;
}
