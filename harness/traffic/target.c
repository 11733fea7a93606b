#include "kontrak/traffic/target.h"

#include "admission.h"
#include "kontrak/io/descriptors.h"
#include "kontrak/model/room.h"
#include "kontrak/sign/signature.h"
#include "kontrak/traffic/cleanup.h"
#include "kontrak/traffic/identity.h"
#include "kontrak/traffic/inbox.h"
#include "kontrak/traffic/provider.h"

#include <string.h>

enum { REQUESTS_IN_FLIGHT = 16, MAX_COMMANDS_AT_ONCE = 4, OPERATIONS_PER_BREADTH = 12, MAX_BREADTH = 4 };
enum { FEWEST_DESCRIPTORS = 6 };

/* A large API is audited more widely, or its audit would take as many times longer. */
static size_t breadth_of(const struct value *contract)
{
    size_t breadth = 1 + value_count(value_get(contract, "operations")) / OPERATIONS_PER_BREADTH;

    return breadth < MAX_BREADTH ? breadth : MAX_BREADTH;
}

static void read_limits(struct target *target)
{
    const struct value *limits = value_get(target->contract, "limits");

    target->limits = (struct limits){
        .timeout = value_seconds(value_get(limits, "timeout")),
        .settle = value_seconds(value_get(limits, "settle")),
        .quiet = value_seconds(value_get(limits, "quiet")),
        .max_wait = value_seconds(value_get(limits, "max_wait")),
        .max_requests = value_size(value_get(limits, "max_requests")),
    };
}

static int read_base_url(struct target *target, struct error *err)
{
    const struct value *url = value_get(target->contract, "base_url");
    size_t length = value_bytes(url).length;

    if (!url)
        return 0;
    while (length > 0 && url->text[length - 1] == '/')
        length--;
    target->base_url = arena_copy(target->arena, url->text, length);
    if (!url_origin(&target->origin, target->arena, target->base_url))
        return error_at(err, url->place, "base_url is not a URL that can be reached over HTTP");
    return 0;
}

static int load_signature(const struct signature **out, struct target *target, const char *keys,
                          struct error *err)
{
    const struct value *section = value_at(target->contract, keys);

    if (!section)
        return 0;
    if (signature_load(out, target->arena, section, target->variables, err) < 0)
        return -1;
    struct bytes whole = value_bytes(value_get(section, "secret"));

    FOR_ITEMS (secret, signature_secrets(target->arena, *out)) {
        secrets_add(target->secrets, value_bytes(secret));
        /* The half that a forgery sends is kontrak's own doing. */
        if (secret->count > whole.length / 2)
            secrets_add(target->guarded, value_bytes(secret));
    }
    return 0;
}

static struct http_client *open_http(const struct target *target)
{
    const struct value *tls = value_get(target->contract, "tls");

    return http_client_new(target->arena, &(struct http_settings){
                                              .ca = value_text(value_get(tls, "ca")),
                                              .cert = value_text(value_get(tls, "cert")),
                                              .key = value_text(value_get(tls, "key")),
                                              .insecure = value_is_true(value_get(tls, "insecure")),
                                              .timeout = target->limits.timeout,
                                          });
}

int target_open(struct target **out, struct arena *arena, const struct contract *contract, struct error *err)
{
    struct target *target = *out = ARENA_NEW(arena, struct target);
    size_t breadth = breadth_of(contract->root);

    *target = (struct target){
        .arena = arena,
        .contract = contract->root,
        .variables = &contract->variables,
        .secrets = contract_secrets(arena, contract),
        .credentials = secrets_new(arena),
        .guarded = secrets_new(arena),
        .notes = value_list(arena),
        .requests = {.capacity = REQUESTS_IN_FLIGHT * breadth},
        .follow_ups = {.capacity = REQUESTS_IN_FLIGHT * breadth},
        .races = {.capacity = breadth},
        .client_starts = {.capacity = 1},
        .commands = {.capacity = MAX_COMMANDS_AT_ONCE},
    };
    room_open();
    read_limits(target);
    target->shortage = descriptors_are_free(FEWEST_DESCRIPTORS) ? NULL : descriptors_are_too_few;
    target->http = open_http(target);
    target->pace = pace_new(target);
    target->throttle = throttle_new(arena);
    target->inbox = inbox_new(target);
    target->leftovers = leftovers_new(arena);
    if (read_base_url(target, err) < 0 || identities_open(target, err) < 0 ||
        load_signature(&target->receiver_signature, target, "receiver.signature", err) < 0 ||
        load_signature(&target->sender_signature, target, "sender.signature", err) < 0)
        return -1;
    return target->shortage ? 0 : provider_open(target, err);
}

void target_note(struct target *target, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const struct value *note = value_string(target->arena, arena_vprintf(target->arena, format, arguments));

    va_end(arguments);
    if (!value_has_text(target->notes, note))
        value_append(target->arena, target->notes, note);
}

void target_number(struct target *target, struct exchange *exchange)
{
    exchange->id = ++target->exchange_count;
}

void target_show(struct exchange *exchange, void *target)
{
    const struct target *audited = target;

    audited->show(exchange, audited->observer);
}
