#include "kontrak/client/run.h"

#include "admission.h"
#include "flow.h"
#include "kontrak/client/cleanup.h"
#include "kontrak/client/identity.h"
#include "kontrak/client/noise.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/sign/signature.h"
#include "learning.h"

#include <string.h>

enum { MAX_COMMANDS_AT_ONCE = 4 };

static void read_limits(struct run *run)
{
    const struct value *limits = value_get(run->contract, "limits");

    run->limits = (struct limits){
        .timeout = value_seconds(value_get(limits, "timeout")),
        .settle = value_seconds(value_get(limits, "settle")),
        .quiet = value_seconds(value_get(limits, "quiet")),
        .max_wait = value_seconds(value_get(limits, "max_wait")),
        .max_requests = (size_t)contract_budget(run->contract),
    };
}

static int read_url(const char **out, struct origin *origin, struct arena *arena, const struct value *url,
                    struct error *err)
{
    size_t length = value_bytes(url).length;

    while (length > 0 && url->text[length - 1] == '/')
        length--;
    *out = arena_copy(arena, url->text, length);
    if (!url_origin(origin, arena, *out))
        return error_at(err, url->place, "this URL cannot be reached over HTTP");
    return 0;
}

static int read_base_url(struct run *run, struct error *err)
{
    const struct value *url = value_get(run->contract, "base_url");

    FOR_ITEMS (replica, value_get(run->contract, "replicas")) {
        struct origin origin;
        const char *text;

        if (read_url(&text, &origin, run->arena, replica, err) < 0)
            return -1;
        ARENA_PUSH(run->arena, run->replicas, run->replica_count, text);
    }
    return url ? read_url(&run->base_url, &run->origin, run->arena, url, err) : 0;
}

void run_add_credential(struct run *run, struct bytes credential)
{
    secrets_add(run->secrets, credential);
    secrets_add(run->credentials, credential);
    secrets_add(run->guarded, credential);
}

int run_load_signature(const struct signature **out, struct run *run, const struct value *section,
                       struct error *err)
{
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

int run_open(struct run **out, struct arena *arena, const struct contract *contract, struct secrets *secrets,
             struct error *err)
{
    struct run *run = *out = ARENA_NEW(arena, struct run);

    *run = (struct run){
        .arena = arena,
        .contract = contract->root,
        .variables = &contract->variables,
        .secrets = secrets,
        .credentials = secrets_new(arena),
        .guarded = secrets_new(arena),
        .notes = value_list(arena),
        .client_starts = {.capacity = 1},
        .commands = {.capacity = MAX_COMMANDS_AT_ONCE},
    };
    memory_budget_open();
    read_limits(run);
    run->http = open_http(run);
    run->flow = flow_new(run);
    run->noise = noise_new(arena);
    run->pace = pace_new(run);
    run->throttle = throttle_new(arena);
    run->leftovers = leftovers_new(arena);
    run->learning = learning_new(arena, run->contract);
    if (read_base_url(run, err) < 0 || identities_open(run, err) < 0 ||
        run_load_signature(&run->receiver_signature, run, value_at(run->contract, "receiver.signature"),
                           err) < 0 ||
        run_load_signature(&run->sender_signature, run, value_at(run->contract, "sender.signature"), err) < 0)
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
