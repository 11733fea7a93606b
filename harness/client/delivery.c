/* Signing an event, and sending it. */
#include "kontrak/base/clock.h"
#include "kontrak/client/event_body.h"
#include "kontrak/client/send.h"
#include "kontrak/client/target_clock.h"
#include "kontrak/model/event.h"

#include <math.h>

bool delivery_is_genuine(const struct delivery *delivery)
{
    return forgery_has_good_signature(delivery->forgery) && delivery->change != WEBHOOK_TAMPERED &&
           !delivery->timestamp && delivery->age >= 0 &&
           delivery->age < receiver_tolerance(delivery->webhook->receiver);
}

static int describe(struct signing *out, struct arena *arena, const struct run *run,
                    const struct delivery *delivery, struct error *err)
{
    const struct webhook *webhook = delivery->webhook;
    const struct value *receiver = webhook->receiver, *path = value_get(receiver, "path");
    double now = delivery->is_by_own_clock ? clock_unix() : receiver_clock_now(run);

    if (request_address(&out->url, arena, path ? path : value_get(receiver, "url"), &webhook->scope, err) < 0)
        return -1;
    if (path)
        out->url = arena_printf(arena, "%s%s", run->base_url, out->url);
    out->event_id = value_text(scope_get(arena, &webhook->scope, "event_id"));
    out->timestamp = delivery->timestamp;
    if (!out->timestamp)
        out->timestamp = arena_printf(arena, "%.0f", floor(now - delivery->age));
    out->forgery = delivery->forgery;
    out->forged_item = delivery->forged_item;
    return 0;
}

static void add_headers(struct arena *arena, struct value *into, const struct value *headers)
{
    FOR_MEMBERS (header, headers)
        value_set(arena, into, header->key->text, header->value);
}

static struct bytes encode(struct arena *arena, const struct value *fields, bool is_form,
                           enum encoding encoding)
{
    struct bytes body = request_encode(arena, fields, is_form, encoding);

    /* A receiver may trim the body before it verifies. */
    if (encoding == ENCODING_ODD && !is_form)
        return bytes_of(arena_printf(arena, "%s\n", body.data));
    return body;
}

/* A request with an exact body, and no template left in it. */
static int sign(struct value *request, struct arena *arena, const struct run *run,
                const struct outgoing *outgoing, struct error *err)
{
    const struct delivery *delivery = outgoing->context;
    const struct signature *signature = run->receiver_signature;
    struct value *headers = value_map(arena);
    struct signing signing = {0};
    struct signed_event made;
    struct event_body body;

    if (describe(&signing, arena, run, delivery, err) < 0 ||
        event_body_make(&body, arena, delivery, signature, err) < 0)
        return -1;
    signing.event_type = body.event_type;
    signing.headers = body.headers;
    signing.fields = body.signed_fields;
    signing.body = encode(arena, signing.fields, body.is_form, outgoing->encoding);
    if (signature_sign(&made, arena, signature, &signing, err) < 0)
        return -1;

    const struct value *fields = body.sent_fields;

    if (made.fields && fields == body.signed_fields)
        fields = made.fields;
    else if (made.fields)
        fields = signature_transplant(arena, signature, &made, fields);
    value_set(arena, headers, "Content-Type",
              value_string(arena, body.is_form ? "application/x-www-form-urlencoded" : "application/json"));
    add_headers(arena, headers, body.headers);
    if (delivery->change != WEBHOOK_BARE)
        add_headers(arena, headers, made.headers);
    value_set(arena, request, "url", value_string(arena, signing.url));
    value_set(arena, request, "headers", headers);
    value_set(arena, request, "body",
              value_from_bytes(arena, encode(arena, fields, body.is_form, outgoing->encoding)));
    return 0;
}

/* Inside the first character that is not ASCII. A form has that as escapes, such as %C3%AB. */
static size_t inside_a_character(struct bytes body)
{
    for (size_t i = 0; i + 1 < body.length; i++)
        if ((unsigned char)body.data[i] >= 0x80)
            return i + 1;
    for (size_t i = 0; i + 3 < body.length; i++)
        if (body.data[i] == '%' && body.data[i + 1] >= 'C')
            return i + 3;
    return body.length / 2;
}

static int compose(struct exchange *exchange, struct case_context *context, const struct outgoing *outgoing)
{
    const struct delivery *delivery = outgoing->context;
    struct outgoing plain = *outgoing;
    struct value *request = value_map(exchange->arena);
    struct error err = {0};

    if (sign(request, exchange->arena, context->run, outgoing, &err) < 0)
        return finding_error(&context->finding, &err);
    plain.request = request;
    if (request_compose(exchange, context, &plain) < 0)
        return -1;
    if (delivery->is_split)
        exchange->split_at = inside_a_character(exchange->request.body);
    return 0;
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

/* The Date may be a proxy's, in front of a receiver whose own clock is right. */
static int try_own_clock(struct exchange **out, struct case_context *context, const struct outgoing *outgoing)
{
    struct delivery delivery = *(const struct delivery *)outgoing->context;
    struct outgoing again = *outgoing;

    delivery.is_by_own_clock = true;
    again.context = &delivery;
    exchange_release(*out);
    if (client_send(out, context, &again) < 0)
        return -1;
    if ((*out)->status / 100 == 2)
        receiver_clock_disown_date(context->run);
    return 0;
}

int delivery_send(struct exchange **out, struct case_context *context, const struct outgoing *outgoing)
{
    struct run *run = context->run;

    if (client_send(out, context, outgoing) < 0)
        return -1;
    if (!signature_traits(run->receiver_signature).signs_timestamp || (*out)->status == 0)
        return 0;
    if ((*out)->status >= 400 && receiver_clock_was_set_since(run, (*out)->started)) {
        exchange_release(*out);
        if (client_send(out, context, outgoing) < 0)
            return -1;
    }
    if (!delivery_is_genuine(outgoing->context) || !receiver_clock_is_in_doubt(run))
        return 0;
    if ((*out)->status / 100 == 2 && !receiver_clock_was_set_since(run, (*out)->started))
        receiver_clock_confirm(run);
    return (*out)->status / 100 == 4 ? try_own_clock(out, context, outgoing) : 0;
}
