#include "kontrak/client/action.h"

#include "kontrak/client/send.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/number.h"
#include "kontrak/model/response.h"

#include <stdlib.h>

int action_try(struct exchange **out, struct case_context *context, const struct outgoing *outgoing)
{
    const struct value *command = value_get(outgoing->request, "command");
    const struct scope *scope = outgoing->scope ? outgoing->scope : &outgoing->intent->scope;

    if ((command ? command_run(out, context, outgoing->role, command, scope)
                 : client_send(out, context, outgoing)) < 0)
        return -1;
    exchange_hold(*out, context->arena);
    exchange_release(*out);
    return 0;
}

static int require_success(struct case_context *context, struct exchange *exchange)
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
    return action_try(out, context, outgoing) < 0 ? -1 : require_success(context, *out);
}

static int found_nothing(struct case_context *context, struct exchange *exchange, const char *what,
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
                return found_nothing(context, exchange, "value", capture->value);
            intent_set(intent, capture->key->text, found);
        }
    }
    return 0;
}

static int count_items(struct reading *out, struct case_context *context, const struct value *items,
                       const struct scope *scope)
{
    const struct value *found;
    const struct jsonpath *path;
    struct error err = {0};

    if (template_fill(&items, context->arena, items, scope, &err) < 0 ||
        jsonpath_parse(&path, context->arena, value_bytes(items), &err) < 0)
        return finding_error(&context->finding, &err);
    if (!(found = response_select(out->exchange, path)))
        return found_nothing(context, out->exchange, "JSON that can be counted", items);
    /* Where an API leaves out an empty list, the list itself would count as one effect, however long. */
    if (jsonpath_is_singular(path) && value_is(value_item(found, 0), VALUE_LIST)) {
        finding_cite(&context->finding, out->exchange);
        return finding_unsure(&context->finding, "the probe's items match a list as a whole; write %s[*]",
                              items->text);
    }
    out->value = value_integer(context->arena, (long long)found->count);
    return 0;
}

static bool is_count(const struct value *value)
{
    return value_is_scalar(value) && number_is_valid(value_bytes(value));
}

int probe_read(struct reading *out, struct case_context *context, const struct intent *intent,
               const struct scope *scope, const struct value *probe)
{
    const struct value *count = value_get(probe, "count"), *items = value_get(probe, "items");
    const struct value *location = count ? count : value_get(probe, "value");
    struct outgoing outgoing = {.role = ROLE_PROBE, .request = probe, .intent = intent, .scope = scope};
    struct error err = {0};

    *out = (struct reading){NULL, count || items ? value_integer(context->arena, 0) : NULL};
    if (action_try(&out->exchange, context, &outgoing) < 0)
        return -1;
    if (out->exchange->status == 404)
        return 0;
    if (require_success(context, out->exchange) < 0)
        return -1;
    if (out->exchange->response.body.length == 0 && !value_is(location, VALUE_MAP))
        return 0;
    if (items)
        return count_items(out, context, items, scope);
    if (template_fill(&location, context->arena, location, scope, &err) < 0)
        return finding_error(&context->finding, &err);
    out->value = response_read(out->exchange, location);
    if (!out->value && !value_is(location, VALUE_MAP) &&
        (!exchange_json(out->exchange) || out->exchange->unread))
        return found_nothing(context, out->exchange, "JSON to read", location);
    return count && !is_count(out->value) ? found_nothing(context, out->exchange, "number", location) : 0;
}

double reading_count(const struct reading *reading)
{
    return is_count(reading->value) ? strtod(reading->value->text, NULL) : reading->value != NULL;
}
