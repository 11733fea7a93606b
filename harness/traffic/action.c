#include "kontrak/traffic/action.h"

#include "kontrak/data/jsonpath.h"
#include "kontrak/data/number.h"
#include "kontrak/model/answer.h"
#include "kontrak/traffic/send.h"

#include <stdlib.h>

int action_try(struct exchange **out, struct lane *lane, const struct outgoing *outgoing)
{
    const struct value *command = value_get(outgoing->request, "command");
    const struct scope *scope = outgoing->scope ? outgoing->scope : &outgoing->intent->scope;

    if ((command ? command_run(out, lane, outgoing->role, command, scope)
                 : traffic_send(out, lane, outgoing)) < 0)
        return -1;
    exchange_hold(*out, lane->arena);
    exchange_release(*out);
    return 0;
}

static int require_success(struct lane *lane, struct exchange *exchange)
{
    if (exchange->status / 100 == 2)
        return 0;
    finding_cite(&lane->finding, exchange);
    finding_compare(&lane->finding, "2xx", answer_describe(lane->arena, exchange, lane->target->contract));
    return finding_unsure(&lane->finding, "the %s request got %d", role_name(exchange->role),
                          exchange->status);
}

int action_run(struct exchange **out, struct lane *lane, const struct outgoing *outgoing)
{
    return action_try(out, lane, outgoing) < 0 ? -1 : require_success(lane, *out);
}

static int found_nothing(struct lane *lane, struct exchange *exchange, const char *what,
                         const struct value *location)
{
    if (exchange->unread)
        return finding_unread(&lane->finding, exchange);
    finding_cite(&lane->finding, exchange);
    return finding_unsure(&lane->finding, "the %s's answer has no %s at %s", role_name(exchange->role), what,
                          location_describe(lane->arena, location));
}

int actions_run(struct lane *lane, struct intent *intent, const struct value *actions)
{
    FOR_ITEMS (action, actions) {
        const struct value *captures = value_get(action, "capture");
        struct exchange *exchange;

        if (action_run(&exchange, lane,
                       &(struct outgoing){.role = ROLE_SETUP, .request = action, .intent = intent}) < 0)
            return -1;
        FOR_MEMBERS (capture, captures) {
            const struct value *found = answer_read(exchange, capture->value);

            if (!found)
                return found_nothing(lane, exchange, "value", capture->value);
            intent_set(intent, capture->key->text, found);
        }
    }
    return 0;
}

static int count_items(struct reading *out, struct lane *lane, const struct value *items,
                       const struct scope *scope)
{
    const struct value *found;
    const struct jsonpath *path;
    struct error err = {0};

    if (template_fill(&items, lane->arena, items, scope, &err) < 0 ||
        jsonpath_parse(&path, lane->arena, value_bytes(items), &err) < 0)
        return finding_error(&lane->finding, &err);
    if (!(found = answer_select(out->exchange, path)))
        return found_nothing(lane, out->exchange, "JSON that can be counted", items);
    /* Where an API leaves out an empty list, the list itself would count as one effect, however long. */
    if (jsonpath_is_singular(path) && value_is(value_item(found, 0), VALUE_LIST)) {
        finding_cite(&lane->finding, out->exchange);
        return finding_unsure(&lane->finding, "the probe's items match a list as a whole; write %s[*]",
                              items->text);
    }
    out->value = value_integer(lane->arena, (long long)found->count);
    return 0;
}

static bool is_count(const struct value *value)
{
    return value_is_scalar(value) && number_is_valid(value_bytes(value));
}

int probe_read(struct reading *out, struct lane *lane, const struct intent *intent, const struct scope *scope,
               const struct value *probe)
{
    const struct value *count = value_get(probe, "count"), *items = value_get(probe, "items");
    const struct value *location = count ? count : value_get(probe, "value");
    struct outgoing outgoing = {.role = ROLE_PROBE, .request = probe, .intent = intent, .scope = scope};
    struct error err = {0};

    *out = (struct reading){NULL, count || items ? value_integer(lane->arena, 0) : NULL};
    if (action_try(&out->exchange, lane, &outgoing) < 0)
        return -1;
    if (out->exchange->status == 404)
        return 0;
    if (require_success(lane, out->exchange) < 0)
        return -1;
    if (out->exchange->response.body.length == 0 && !value_is(location, VALUE_MAP))
        return 0;
    if (items)
        return count_items(out, lane, items, scope);
    if (template_fill(&location, lane->arena, location, scope, &err) < 0)
        return finding_error(&lane->finding, &err);
    out->value = answer_read(out->exchange, location);
    if (!out->value && !value_is(location, VALUE_MAP) &&
        (!exchange_json(out->exchange) || out->exchange->unread))
        return found_nothing(lane, out->exchange, "JSON to read", location);
    return count && !is_count(out->value) ? found_nothing(lane, out->exchange, "number", location) : 0;
}

double reading_count(const struct reading *reading)
{
    return is_count(reading->value) ? strtod(reading->value->text, NULL) : reading->value != NULL;
}
