#include "kontrak/client/webhook.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct value *format_time(struct arena *arena, double unix_time,
                                       const struct template_part *call)
{
    const char *offset = call->argument_count > 1 ? call->arguments[1] : "Z";
    long seconds =
        strlen(offset) == 6 ? strtol(offset + 1, NULL, 10) * 3600 + strtol(offset + 4, NULL, 10) * 60 : 0;
    time_t shifted = (time_t)unix_time + (*offset == '-' ? -seconds : seconds);
    struct tm parts;
    char text[256];

    gmtime_r(&shifted, &parts);
    parts.tm_gmtoff = *offset == '-' ? -seconds : seconds;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the format is the contract's to give */
    size_t length = strftime(text, sizeof text, call->arguments[0], &parts);
#pragma GCC diagnostic pop

    return value_from_bytes(arena, (struct bytes){arena_copy(arena, text, length), length});
}

static int resolve(const struct value **out, struct arena *arena, const struct template_part *part,
                   void *context, struct error *err)
{
    struct webhook *webhook = context;

    if (!part->is_call || strcmp(part->name, "occurred") != 0 || part->argument_count == 0)
        return draws_resolve(out, arena, part, &webhook->draws, err);
    *out = format_time(arena, webhook->occurred, part);
    return 0;
}

const struct value *webhook_state(const struct value *receiver, size_t rank)
{
    const struct value *name = value_item(value_get(receiver, "sequence"), rank);

    return value_get_bytes(value_get(receiver, "states"), value_bytes(name));
}

static void set_state(struct arena *arena, struct value *variables, const struct value *receiver, size_t rank)
{
    value_set(arena, variables, "state", value_item(value_get(receiver, "sequence"), rank));
    value_set(arena, variables, "event_type", value_get(webhook_state(receiver, rank), "type"));
}

struct webhook *webhook_new(const struct intent *intent, const struct value *receiver, size_t rank,
                            long long version, double occurred)
{
    struct arena *arena = intent->arena;
    struct webhook *webhook = ARENA_NEW(arena, struct webhook);
    struct value *variables = value_map(arena);

    *webhook = (struct webhook){
        intent, receiver, rank, variables, .draws = {.arena = arena}, .occurred = floor(occurred)};
    webhook->state_scope =
        (struct scope){&intent->scope, .variables = value_get(webhook_state(receiver, rank), "vars")};
    webhook->scope = (struct scope){&webhook->state_scope, variables, resolve, .context = webhook};
    set_state(arena, variables, receiver, rank);
    value_set(arena, variables, "event_id",
              value_string(arena, arena_printf(arena, "evt_%s", random_alphanumeric(arena, 24))));
    value_set(arena, variables, "version", value_integer(arena, version));
    value_set(arena, variables, "occurred_at", value_string(arena, clock_rfc3339(arena, webhook->occurred)));
    value_set(arena, variables, "occurred_unix", value_integer(arena, (long long)webhook->occurred));
    return webhook;
}

const struct webhook *webhook_with(const struct webhook *webhook, const struct value *variables)
{
    struct webhook *changed = ARENA_NEW(webhook->intent->arena, struct webhook);

    *changed = *webhook;
    changed->scope = (struct scope){.parent = &webhook->scope, .variables = variables};
    return changed;
}

static const struct value *with_extra_fields(struct arena *arena, const struct value *tree)
{
    struct value *copy = value_clone(arena, tree);

    for (size_t i = 0; tree->type == VALUE_LIST && i < tree->count; i++)
        copy->items[i] = with_extra_fields(arena, tree->items[i]);
    for (size_t i = 0; tree->type == VALUE_MAP && i < tree->count; i++)
        copy->members[i].value = with_extra_fields(arena, tree->members[i].value);
    if (tree->type == VALUE_MAP)
        value_set(arena, copy, "added_in_a_later_version", value_string(arena, "ignore this"));
    return copy;
}

/* The contract's `event`, filled in: its headers, and its json or form. */
static int fill_event(const struct value **out, struct arena *arena, const struct webhook *webhook,
                      enum webhook_change change, struct error *err)
{
    const struct value *receiver = webhook->receiver;
    struct value *changes = value_map(arena);

    if (change == WEBHOOK_PROMOTED)
        set_state(arena, changes, receiver, value_count(value_get(receiver, "sequence")) - 1);
    return template_fill(out, arena, value_get(receiver, "event"),
                         &(struct scope){.parent = &webhook->scope, .variables = changes}, err);
}

static const struct value *fields_of(const struct value *event)
{
    return value_get(event, "form") ? value_get(event, "form") : value_get(event, "json");
}

static int describe(struct signing *out, struct arena *arena, const struct run *run,
                    const struct delivery *delivery, struct error *err)
{
    const struct webhook *webhook = delivery->webhook;
    const struct value *receiver = webhook->receiver, *path = value_get(receiver, "path");

    if (request_address(&out->url, arena, path ? path : value_get(receiver, "url"), &webhook->scope, err) < 0)
        return -1;
    if (path)
        out->url = arena_printf(arena, "%s%s", run->base_url, out->url);
    out->event_id = value_text(scope_get(arena, &webhook->scope, "event_id"));
    out->event_type = value_text(scope_get(arena, &webhook->scope, "event_type"));
    out->timestamp = delivery->timestamp ? delivery->timestamp
                                         : arena_printf(arena, "%.0f", floor(clock_unix() - delivery->age));
    out->forgery = delivery->forgery;
    return 0;
}

static void add_headers(struct arena *arena, struct value *into, const struct value *headers)
{
    FOR_MEMBERS (header, headers)
        value_set(arena, into, header->key->text, header->value);
}

/* A request with an exact body, and no template left in it. */
static int sign(struct value *request, struct arena *arena, const struct run *run,
                const struct outgoing *outgoing, struct error *err)
{
    const struct delivery *delivery = outgoing->context;
    const struct signature *signature = run->receiver_signature;
    const struct value *event, *sent_event;
    struct value *headers = value_map(arena);
    struct signed_event made;
    struct signing signing = {0};

    if (describe(&signing, arena, run, delivery, err) < 0 ||
        fill_event(&sent_event, arena, delivery->webhook, delivery->change, err) < 0 ||
        fill_event(&event, arena, delivery->webhook,
                   delivery->change == WEBHOOK_PROMOTED ? WEBHOOK_UNCHANGED : delivery->change, err) < 0)
        return -1;
    bool is_form = value_get(event, "form") != NULL;

    signing.fields = delivery->change == WEBHOOK_EXTRA_FIELDS ? with_extra_fields(arena, fields_of(event))
                                                              : fields_of(event);
    signing.body = request_encode(arena, signing.fields, is_form, outgoing->encoding);
    signing.headers = value_get(event, "headers");
    if (signature_sign(&made, arena, signature, &signing, err) < 0)
        return -1;
    const struct value *fields = made.fields ? made.fields : signing.fields;

    if (delivery->change == WEBHOOK_PROMOTED)
        fields = made.fields ? signature_transplant(arena, signature, &made, fields_of(sent_event))
                             : fields_of(sent_event);
    value_set(arena, headers, "Content-Type",
              value_string(arena, is_form ? "application/x-www-form-urlencoded" : "application/json"));
    add_headers(arena, headers, value_get(sent_event, "headers"));
    add_headers(arena, headers, made.headers);
    value_set(arena, request, "url", value_string(arena, signing.url));
    value_set(arena, request, "headers", headers);
    value_set(arena, request, "body",
              value_from_bytes(arena, request_encode(arena, fields, is_form, outgoing->encoding)));
    return 0;
}

static int compose(struct exchange *exchange, struct case_context *context, const struct outgoing *outgoing)
{
    struct outgoing plain = *outgoing;
    struct value *request = value_map(exchange->arena);
    struct error err = {0};

    if (sign(request, exchange->arena, context->run, outgoing, &err) < 0)
        return finding_error(&context->finding, &err);
    plain.request = request;
    return request_compose(exchange, context, &plain);
}

struct outgoing delivery_outgoing(const struct delivery *delivery)
{
    const struct intent *intent = delivery->webhook->intent;

    return (struct outgoing){.role = ROLE_WEBHOOK,
                             .request = delivery->webhook->receiver,
                             .intent = intent,
                             .scope = &delivery->webhook->scope,
                             .as = "nobody",
                             .compose = compose,
                             .context = delivery};
}
