#include "kontrak/client/run.h"

#include "admission.h"
#include "kontrak/client/cleanup.h"
#include "kontrak/client/identity.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/sign/signature.h"
#include "learning.h"

#include <string.h>

enum { REQUESTS_IN_FLIGHT = 16, MAX_COMMANDS_AT_ONCE = 4, OPERATIONS_PER_BREADTH = 12, MAX_BREADTH = 4 };

/* A large API is audited more widely, or its audit would take as many times longer. */
static size_t breadth_of(const struct value *contract)
{
    size_t breadth = 1 + value_count(value_get(contract, "operations")) / OPERATIONS_PER_BREADTH;

    return breadth < MAX_BREADTH ? breadth : MAX_BREADTH;
}

static void read_limits(struct run *run)
{
    const struct value *limits = value_get(run->contract, "limits");

    run->limits = (struct limits){
        .timeout = value_seconds(value_get(limits, "timeout")),
        .settle = value_seconds(value_get(limits, "settle")),
        .quiet = value_seconds(value_get(limits, "quiet")),
        .max_wait = value_seconds(value_get(limits, "max_wait")),
        .max_requests = value_size(value_get(limits, "max_requests")),
    };
}

static int read_base_url(struct run *run, struct error *err)
{
    const struct value *url = value_get(run->contract, "base_url");
    size_t length = value_bytes(url).length;

    if (!url)
        return 0;
    while (length > 0 && url->text[length - 1] == '/')
        length--;
    run->base_url = arena_copy(run->arena, url->text, length);
    if (!url_origin(&run->origin, run->arena, run->base_url))
        return error_at(err, url->place, "base_url is not a URL that can be reached over HTTP");
    return 0;
}

static int load_signature(const struct signature **out, struct run *run, const char *keys, struct error *err)
{
    const struct value *section = value_at(run->contract, keys);

    if (!section)
        return 0;
    if (signature_load(out, run->arena, section, run->variables, err) < 0)
        return -1;
    struct bytes whole = value_bytes(value_get(section, "secret"));

    FOR_ITEMS (secret, signature_secrets(run->arena, *out)) {
        secrets_add(run->secrets, value_bytes(secret));
        /* The half that a forgery sends is kontrak's own doing. */
        if (secret->count > whole.length / 2)
            secrets_add(run->guarded, value_bytes(secret));
    }
    return 0;
}

static struct http_client *open_http(const struct run *run)
{
    const struct value *tls = value_get(run->contract, "tls");

    return http_client_new(run->arena, &(struct http_settings){
                                           .ca = value_text(value_get(tls, "ca")),
                                           .cert = value_text(value_get(tls, "cert")),
                                           .key = value_text(value_get(tls, "key")),
                                           .insecure = value_is_true(value_get(tls, "insecure")),
                                           .timeout = run->limits.timeout,
                                       });
}

int run_open(struct run **out, struct arena *arena, const struct contract *contract, struct error *err)
{
    struct run *run = *out = ARENA_NEW(arena, struct run);
    size_t breadth = breadth_of(contract->root);

    *run = (struct run){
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
    memory_budget_open();
    read_limits(run);
    run->http = open_http(run);
    run->pace = pace_new(run);
    run->throttle = throttle_new(arena);
    run->leftovers = leftovers_new(arena);
    run->learning = learning_new(arena, run->contract);
    if (read_base_url(run, err) < 0 || identities_open(run, err) < 0 ||
        load_signature(&run->receiver_signature, run, "receiver.signature", err) < 0 ||
        load_signature(&run->sender_signature, run, "sender.signature", err) < 0)
        return -1;
    return 0;
}

void run_note(struct run *run, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const struct value *note = value_string(run->arena, arena_vprintf(run->arena, format, arguments));

    va_end(arguments);
    if (!value_has_text(run->notes, note))
        value_append(run->arena, run->notes, note);
}

void run_number(struct run *run, struct exchange *exchange)
{
    exchange->id = ++run->exchange_count;
}

void run_show(struct exchange *exchange, void *run)
{
    struct run *audited = run;

    learning_see(audited, exchange);
    audited->show(exchange, audited->observer);
}
