#include "kontrak/model/exchange.h"

#include "kontrak/data/form.h"
#include "kontrak/model/memory_budget.h"

#include <stdint.h>
#include <string.h>

/* The tree of a body may be forty times its size. */
enum { TINY_BODY_BYTES = 1 << 10, SMALL_BODY_BYTES = 8 << 10, LARGE_BODY_BYTES = 32 << 10 };

struct exchange *exchange_new(enum role role)
{
    struct arena *arena = arena_new();
    struct exchange *exchange = ARENA_NEW(arena, struct exchange);

    exchange->arena = arena;
    exchange->holders = 1;
    exchange->role = role;
    exchange->request.body = exchange->response.body = bytes_of("");
    return exchange;
}

void exchange_release(struct exchange *exchange)
{
    if (!exchange || --exchange->holders > 0)
        return;
    arena_free(exchange->tree_arena);
    arena_free(exchange->arena);
}

static void release_held(void *exchange)
{
    exchange_release(exchange);
}

void exchange_hold(struct exchange *exchange, struct arena *holder)
{
    exchange->holders++;
    arena_defer(holder, release_held, exchange);
}

void exchange_let_go(struct exchange *exchange, struct arena *holder)
{
    if (exchange)
        arena_release_now(holder, release_held, exchange);
}

static struct message head_of(struct arena *arena, const struct message *message, size_t longest)
{
    size_t length = message->body.length < longest ? message->body.length : longest;
    struct message head = {.body = {arena_copy(arena, message->body.data, length), length},
                           .left_out = message->left_out + message->body.length - length};

    for (size_t i = 0; i < message->header_count; i++)
        message_add_header(arena, &head, message->headers[i].name, message->headers[i].value);
    return head;
}

/* It has no trees, and no holder yet. */
static struct exchange *copy_with(const struct exchange *exchange, size_t request_bytes,
                                  size_t response_bytes)
{
    struct arena *arena = arena_new();
    struct exchange *copy = ARENA_NEW(arena, struct exchange);
    const char **texts[] = {&copy->method, &copy->url,   &copy->failure, &copy->operation,
                            &copy->key,    &copy->label, &copy->unread,  &copy->dependency};

    *copy = *exchange;
    copy->arena = arena;
    copy->tree_arena = NULL;
    copy->holders = 0;
    copy->excerpt = copy;
    copy->request = head_of(arena, &exchange->request, request_bytes);
    copy->response = head_of(arena, &exchange->response, response_bytes);
    copy->is_parsed = copy->are_fields_parsed = true;
    copy->json = copy->fields = NULL;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = arena_copy(arena, *texts[i], strnlen(*texts[i], EXCERPT_BYTES));
    return copy;
}

struct exchange *exchange_excerpt(struct exchange *exchange)
{
    if (exchange->response.body.length <= SMALL_BODY_BYTES &&
        exchange->request.body.length <= SMALL_BODY_BYTES)
        return exchange;
    if (!exchange->excerpt) {
        exchange->excerpt = copy_with(exchange, EXCERPT_BYTES, EXCERPT_BYTES);
        exchange_hold(exchange->excerpt, exchange->arena);
    }
    return exchange->excerpt;
}

/* A body is kept whole or not at all, so that no secret is cut in two. */
struct exchange *exchange_outline(struct exchange *exchange, struct arena *holder)
{
    struct exchange *outline =
        copy_with(exchange, exchange->request.body.length <= SMALL_BODY_BYTES ? SMALL_BODY_BYTES : 0,
                  exchange->response.body.length <= TINY_BODY_BYTES ? TINY_BODY_BYTES : 0);

    exchange_hold(outline, holder);
    return outline;
}

struct exchange *exchange_transcript(struct exchange *exchange, struct arena *holder)
{
    bool is_copy = exchange->excerpt == exchange;
    struct exchange *transcript = is_copy ? exchange : copy_with(exchange, SIZE_MAX, SIZE_MAX);

    exchange_hold(transcript, holder);
    return transcript;
}

bool exchange_is_gateway_error(const struct exchange *exchange)
{
    if (exchange->status)
        return exchange->status >= 502 && exchange->status <= 504;
    return exchange->was_dropped || exchange->lost_to_reuse || exchange->was_reset;
}

void exchange_forget_tree(struct exchange *exchange)
{
    if (!exchange->tree_arena)
        return;
    arena_free(exchange->tree_arena);
    exchange->tree_arena = NULL;
    exchange->json = NULL;
    exchange->is_parsed = false;
}

void exchange_note_unread(struct exchange *exchange, const char *why)
{
    exchange->unread = why;
    exchange->blind_reads++;
}

const struct value *exchange_json(struct exchange *exchange)
{
    if (!exchange->is_parsed) {
        if (exchange->response.body.length > LARGE_BODY_BYTES)
            exchange->tree_arena = arena_new();

        const char *limit = memory_budget_read_json(
            &exchange->json, exchange->tree_arena ? exchange->tree_arena : exchange->arena,
            exchange->response.body);

        if (limit)
            exchange->unread = arena_strdup(exchange->arena, limit);
        value_distrust(exchange->json);
        exchange->is_parsed = true;
    }
    exchange->blind_reads += !exchange->json && exchange->unread ? 1 : 0;
    return exchange->json;
}

const struct value *exchange_fields(struct exchange *exchange)
{
    if (exchange->are_fields_parsed)
        return exchange->fields;
    const char *type = message_header(exchange->arena, &exchange->request, "Content-Type");
    const char *limit = memory_budget_read_json(&exchange->fields, exchange->arena, exchange->request.body);

    exchange->are_fields_parsed = true;
    if (limit)
        exchange_note_unread(exchange, limit);
    else if (!exchange->fields && type && strcasestr(type, "x-www-form-urlencoded"))
        exchange->fields = form_read(exchange->arena, exchange->request.body);
    if (exchange->role == ROLE_ARRIVAL)
        value_distrust(exchange->fields);
    return exchange->fields;
}

const char *role_name(enum role role)
{
    static const char *const names[] = {"request", "read",    "update",     "action", "send",
                                        "probe",   "hook",    "compensate", "setup",  "cleanup",
                                        "token",   "webhook", "arrival"};

    return names[role];
}

void message_add_header(struct arena *arena, struct message *message, const char *name, const char *value)
{
    struct header header = {arena_strdup(arena, name), arena_strdup(arena, value)};

    ARENA_PUSH(arena, message->headers, message->header_count, header);
}

void message_set_header(struct arena *arena, struct message *message, const char *name, const char *value)
{
    size_t kept = 0;

    for (size_t i = 0; i < message->header_count; i++)
        if (strcasecmp(message->headers[i].name, name) != 0)
            message->headers[kept++] = message->headers[i];
    message->header_count = kept;
    if (value)
        message_add_header(arena, message, name, value);
}

const char *message_header(struct arena *arena, const struct message *message, const char *name)
{
    const char *first = NULL;
    struct buffer joined = {0};

    for (size_t i = 0; i < message->header_count; i++) {
        const struct header *header = &message->headers[i];

        if (strcasecmp(header->name, name) != 0)
            continue;
        if (!first) {
            first = header->value;
            continue;
        }
        if (!joined.data) {
            joined = buffer_new(arena);
            buffer_add_string(&joined, first);
        }
        buffer_add_string(&joined, ", ");
        buffer_add_string(&joined, header->value);
    }
    return joined.data ? joined.data : first;
}

struct bytes header_credential(const char *name, const char *value)
{
    static const char *const carriers[] = {"Authorization", "Proxy-Authorization", "Cookie", "X-Api-Key",
                                           "Api-Key"};
    const char *space = strchr(value, ' ');

    for (size_t i = 0; i < COUNT_OF(carriers); i++)
        if (strcasecmp(name, carriers[i]) == 0)
            return bytes_of(space && i < 2 ? space + 1 : value);
    return bytes_of("");
}
