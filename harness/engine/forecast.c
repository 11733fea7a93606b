/* Counts a plan's traffic from the traits of its steps, without playing them. */
#include "kontrak/engine/forecast.h"

#include "kontrak/secrets/redact.h"

#include <math.h>
#include <string.h>

/* A throttled request is sent six times at most, and each time may need a token. */
enum { MOST_SENDS = 12, MOST_POLLS_A_SECOND = 10, ROOM_FOR_REPEATS = 4, ROOM_FOR_POLLS = 20 };

struct counting {
    struct arena *arena;
    const struct plan *plan;
    bool *is_counted; /* by the number of a script: a recording is made only once */
    const struct secrets *secrets;
};

static void add_script(struct traits *likely, struct traits *worst, const struct counting *counting,
                       const struct script *script)
{
    if (!script || counting->is_counted[script->number])
        return;
    counting->is_counted[script->number] = true;
    traits_add(likely, &script->traits, 1);
    traits_add(worst, &script->traits, (double)script_tries(script));
    add_script(likely, worst, counting, script->control);
    for (size_t i = 0; i < script->use_count; i++)
        add_script(likely, worst, counting, script->uses[i]);
}

static int as_written(const struct value **out, struct arena *arena, const struct template_part *part,
                      void *context, struct error *err)
{
    (void)context, (void)err;
    *out = value_string(arena, arena_printf(arena, "${%s}", part->name));
    return 0;
}

static void add_host(struct value *hosts, const struct counting *counting, const struct value *url)
{
    struct scope scope = {.variables = counting->plan->contract->variables.variables, .resolve = as_written};
    struct error ignored;
    struct bytes text;

    if (!value_is_scalar(url) || template_text(&text, counting->arena, url, &scope, NULL, &ignored) < 0)
        return;
    text = secrets_redact(counting->arena, counting->secrets, text);

    const char *slashes = strstr(text.data, "://"), *host = slashes ? slashes + 3 : text.data;
    const char *end = host + strcspn(host, "/?#"), *credentials = memrchr(host, '@', (size_t)(end - host));
    const char *shown = credentials ? credentials + 1 : host;
    const struct value *origin =
        value_string(counting->arena, arena_printf(counting->arena, "%.*s%.*s", (int)(host - text.data),
                                                   text.data, (int)(end - shown), shown));

    if (!value_has_text(hosts, origin))
        value_append(counting->arena, hosts, origin);
}

/* Under these keys, a member named url is the user's data. */
static bool holds_data(const struct value *key)
{
    static const char *const keys[] = {"json", "form",   "multipart", "query", "headers",
                                       "vars", "expect", "capture",   "env"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (value_is_text(key, keys[i]))
            return true;
    return false;
}

static void find_hosts(struct value *hosts, const struct counting *counting, const struct value *tree)
{
    FOR_ITEMS (item, tree)
        find_hosts(hosts, counting, item);
    FOR_MEMBERS (member, tree) {
        if (value_is_text(member->key, "url") || value_is_text(member->key, "token_url"))
            add_host(hosts, counting, member->value);
        if (!holds_data(member->key) && !member->value->schema)
            find_hosts(hosts, counting, member->value);
    }
}

struct forecast forecast_make(struct arena *arena, const struct plan *plan)
{
    const struct value *contract = plan->contract->root;
    struct counting counting = {arena, plan, ARENA_ARRAY(arena, bool, plan->compiler.script_count),
                                .secrets = contract_secrets(arena, plan->contract)};
    double most_polls = 10 + 2 * value_seconds(value_at(contract, "limits.max_wait")) * MOST_POLLS_A_SECOND;
    struct traits likely = {0}, worst = {0};
    struct value *hosts = value_list(arena);

    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
        for (size_t i = 0; i < job->part_count; i++)
            add_script(&likely, &worst, &counting, job->parts[i]);
    for (size_t i = 0; i < plan->survey_count; i++)
        add_script(&likely, &worst, &counting, plan->surveys[i]);
    add_host(hosts, &counting, value_get(contract, "base_url"));
    FOR_ITEMS (replica, value_get(contract, "replicas"))
        add_host(hosts, &counting, replica);
    find_hosts(hosts, &counting, contract);
    FOR_MEMBERS (dependency, value_get(contract, "dependencies"))
        add_host(hosts, &counting, value_get(dependency->value, "upstream"));

    double planned = likely.requests + likely.polled;
    double budget = contract_budget(contract);

    /* It still has to stop a run that would never end. */
    if (!value_at(contract, "limits.max_requests"))
        budget = fmax(budget, likely.requests * ROOM_FOR_REPEATS + likely.polled * ROOM_FOR_POLLS);

    double most_requests = fmin((worst.requests + worst.polled * most_polls) * MOST_SENDS, budget);

    return (struct forecast){hosts,
                             budget,
                             planned,
                             fmin(likely.requests, budget),
                             most_requests,
                             fmin(likely.writes, budget),
                             fmin(worst.writes, budget)};
}
