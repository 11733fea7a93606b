/* Counts a plan's traffic from the traits of its steps, without playing them. */
#include "kontrak/engine/forecast.h"

#include "kontrak/secrets/redact.h"

#include <math.h>
#include <string.h>

/* A throttled request is sent six times at most, and each time may need a token. */
enum { MOST_SENDS = 12, MOST_POLLS_A_SECOND = 10, ROOM_FOR_REPEATS = 4, ROOM_FOR_POLLS = 20 };

struct counting {
    struct traits likely, worst;
    bool *is_counted; /* by the number of a script: a recording is made only once */
};

struct host_search {
    struct arena *arena;
    const struct contract *contract;
    const struct secrets *secrets;
    struct value *hosts;
};

static void add_script(struct counting *counting, const struct script *script)
{
    if (!script || counting->is_counted[script->number])
        return;
    counting->is_counted[script->number] = true;
    traits_add(&counting->likely, &script->traits, 1);
    traits_add(&counting->worst, &script->traits, (double)script_tries(script));
    add_script(counting, script->control);
    for (size_t i = 0; i < script->use_count; i++)
        add_script(counting, script->uses[i]);
}

static int as_written(const struct value **out, struct arena *arena, const struct template_part *part,
                      void *context, struct error *err)
{
    (void)context, (void)err;
    *out = value_string(arena, arena_printf(arena, "${%s}", part->name));
    return 0;
}

static void add_host(const struct host_search *search, const struct value *url)
{
    struct scope scope = {.variables = search->contract->variables.variables, .resolve = as_written};
    struct error ignored;
    struct bytes text;

    if (!value_is_scalar(url) || template_text(&text, search->arena, url, &scope, NULL, &ignored) < 0)
        return;
    text = secrets_redact(search->arena, search->secrets, text);

    const char *slashes = strstr(text.data, "://"), *host = slashes ? slashes + 3 : text.data;
    const char *end = host + strcspn(host, "/?#"), *credentials = memrchr(host, '@', (size_t)(end - host));
    const char *shown = credentials ? credentials + 1 : host;
    const struct value *origin =
        value_string(search->arena, arena_printf(search->arena, "%.*s%.*s", (int)(host - text.data),
                                                 text.data, (int)(end - shown), shown));

    if (!value_has_text(search->hosts, origin))
        value_append(search->arena, search->hosts, origin);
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

static void find_hosts(const struct host_search *search, const struct value *tree)
{
    FOR_ITEMS (item, tree)
        find_hosts(search, item);
    FOR_MEMBERS (member, tree) {
        if (value_is_text(member->key, "url") || value_is_text(member->key, "token_url"))
            add_host(search, member->value);
        if (!holds_data(member->key) && !member->value->schema)
            find_hosts(search, member->value);
    }
}

const struct value *forecast_hosts(struct arena *arena, const struct contract *contract)
{
    struct host_search search = {arena, contract, contract_secrets(arena, contract), value_list(arena)};

    add_host(&search, value_get(contract->root, "base_url"));
    FOR_ITEMS (replica, value_get(contract->root, "replicas"))
        add_host(&search, replica);
    find_hosts(&search, contract->root);
    FOR_MEMBERS (dependency, value_get(contract->root, "dependencies"))
        add_host(&search, value_get(dependency->value, "upstream"));
    return search.hosts;
}

struct forecast forecast_make(struct arena *arena, const struct plan *plan)
{
    const struct value *contract = plan->contract->root;
    struct counting counting = {.is_counted = ARENA_ARRAY(arena, bool, plan->compiler.script_count)};
    double most_polls = 10 + 2 * value_seconds(value_at(contract, "limits.max_wait")) * MOST_POLLS_A_SECOND;

    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
        for (size_t i = 0; i < job->part_count; i++)
            add_script(&counting, job->parts[i]);
    for (size_t i = 0; i < plan->survey_count; i++)
        add_script(&counting, plan->surveys[i]);

    struct traits likely = counting.likely, worst = counting.worst;
    double planned = likely.requests + likely.polled;
    double budget = contract_budget(contract);

    /* It still has to stop a run that would never end. */
    if (!value_at(contract, "limits.max_requests"))
        budget = fmax(budget, likely.requests * ROOM_FOR_REPEATS + likely.polled * ROOM_FOR_POLLS);

    double most_requests = fmin((worst.requests + worst.polled * most_polls) * MOST_SENDS, budget);

    return (struct forecast){budget,
                             planned,
                             fmin(likely.requests, budget),
                             most_requests,
                             fmin(likely.writes, budget),
                             fmin(worst.writes, budget)};
}
