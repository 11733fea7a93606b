#include "kontrak/model/evidence.h"

#include "curl_line.h"
#include "kontrak/base/character.h"

#include <math.h>
#include <string.h>

enum { LONGEST_TEXT = 16 << 10, SHORTEST_SHARE = 512, ALL_BODIES_BYTES = 8 << 20, WEIGHT_OF_HEADER = 64 };

static const char *redact_string(struct arena *arena, const struct secrets *secrets, const char *text,
                                 size_t longest)
{
    struct bytes whole = bytes_of(text ? text : "");
    const char *head = secrets_redact_part(arena, secrets, whole, 0, 2 * longest).data;

    return whole.length > 2 * longest ? arena_printf(arena, "%s…", head) : head;
}

/* Its body may be up to twice `longest`, and its `left_out` is all that was not looked at. */
static struct message redact_message(struct arena *arena, const struct secrets *secrets,
                                     const struct message *message, size_t longest)
{
    size_t taken = message->body.length < 2 * longest ? message->body.length : 2 * longest, weight = 0;
    struct message redacted = {.body = secrets_redact_part(arena, secrets, message->body, 0, taken),
                               .left_out = message->left_out + message->body.length - taken};

    for (size_t i = 0; i < message->header_count && weight < 2 * longest; i++) {
        const struct header *header = &message->headers[i];
        const char *name = redact_string(arena, secrets, header->name, longest);
        struct bytes whole = bytes_of(header->value);
        const char *value = secrets_redact_header(arena, secrets, header->name, whole, 2 * longest).data;

        if (whole.length > 2 * longest)
            value = arena_printf(arena, "%s…", value);
        message_add_header(arena, &redacted, name, value);
        weight += WEIGHT_OF_HEADER + strlen(name) + strlen(value);
    }
    return redacted;
}

static void set_text(struct arena *arena, json_t *object, const char *key, const char *redacted)
{
    struct buffer text = buffer_new(arena);

    if (!characters_add(&text, bytes_of(redacted), LONGEST_TEXT))
        buffer_add_string(&text, "…");
    json_object_set_new(object, key, json_string(text.data));
}

static void set_message(struct arena *arena, json_t *object, const struct message *redacted,
                        const struct message *original, size_t longest)
{
    json_t *headers = json_array();
    struct buffer body = buffer_new(arena);
    bool is_whole = characters_add(&body, redacted->body, longest) && redacted->left_out == 0;

    for (size_t i = 0; i < redacted->header_count; i++) {
        json_t *header = json_object();

        set_text(arena, header, "name", redacted->headers[i].name);
        set_text(arena, header, "value", redacted->headers[i].value);
        json_array_append_new(headers, header);
    }
    json_object_set_new(object, "headers", headers);
    json_object_set_new(object, "body", json_string(body.data));
    if (!is_whole || redacted->header_count < original->header_count) {
        json_object_set_new(object, "truncated", json_true());
        json_object_set_new(object, "size",
                            json_integer((json_int_t)original->body.length + (json_int_t)original->left_out));
    }
}

/* To the microsecond, since racing requests leave within a millisecond of each other. */
static void set_time(json_t *item, const char *key, double time, double run_started)
{
    json_object_set_new(item, key, json_real(round(fmax(time - run_started, 0) * 1e6) / 1e3));
}

static void set_request(struct arena *arena, json_t *item, const struct exchange *exchange,
                        const struct secrets *secrets, size_t longest)
{
    const char *method = redact_string(arena, secrets, exchange->method, longest);
    const char *url = redact_string(arena, secrets, exchange->url, LONGEST_TEXT);
    /* What kontrak sent is kept whole enough to be sent again. */
    struct message message = redact_message(arena, secrets, &exchange->request,
                                            exchange->role == ROLE_ARRIVAL ? longest : EXCERPT_BYTES);
    json_t *request = json_object();

    set_text(arena, request, "method", method);
    set_text(arena, request, "url", url);
    set_message(arena, request, &message, &exchange->request, longest);
    json_object_set_new(item, "request", request);
    if (strcmp(method, "EXEC") == 0) {
        set_text(arena, item, "curl", url);
    } else {
        bool has_body = exchange->has_body || message.body.length > 0;

        json_object_set_new(item, "curl", json_string(curl_line(arena, method, url, &message, has_body)));
    }
}

json_t *evidence_of(const struct exchange *exchange, const struct secrets *secrets, double run_started,
                    size_t among)
{
    size_t longest = (size_t)fmax(SHORTEST_SHARE, fmin(LONGEST_TEXT, ALL_BODIES_BYTES / (double)among));
    struct arena *arena = arena_new();
    struct message shown = redact_message(arena, secrets, &exchange->response, longest);
    json_t *response = json_pack("{s:i}", "status", exchange->status);
    json_t *item =
        must_have(json_pack("{s:I, s:s}", "id", (json_int_t)exchange->id, "role", role_name(exchange->role)));

    if (exchange->label)
        set_text(arena, item, "label", redact_string(arena, secrets, exchange->label, longest));
    if (exchange->dependency)
        set_text(arena, item, "dependency", redact_string(arena, secrets, exchange->dependency, longest));
    set_time(item, "started_ms", exchange->started, run_started);
    if (exchange->was_sent || exchange->sent > 0)
        set_time(item, "sent_ms", exchange->sent, run_started);
    set_time(item, "finished_ms", exchange->finished, run_started);
    set_request(arena, item, exchange, secrets, longest);
    set_message(arena, response, &shown, &exchange->response, longest);
    json_object_set_new(item, "response", response);
    if (exchange->failure)
        set_text(arena, item, "error", redact_string(arena, secrets, exchange->failure, longest));
    arena_free(arena);
    return item;
}
