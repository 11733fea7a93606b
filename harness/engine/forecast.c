/* Counts a plan's traffic from its steps, without playing them. */
#include "kontrak/engine/forecast.h"

#include "kontrak/base/kept.h"
#include "kontrak/secrets/redact.h"
#include "kontrak/steps/stage.h"
#include "script.h"

#include <math.h>
#include <string.h>

/* A throttled request is sent six times at most, and each time may need a token. */
enum { MOST_SENDS = 12, MOST_POLLS_A_SECOND = 10 };

struct load {
    double requests; /* when nothing has to be asked twice */
    double polled;   /* those of them that are asked again until something shows */
    double writes;   /* those that may make a resource */
};

struct counting {
    struct arena *arena;
    const struct plan *plan;
    struct subject subject;
    json_t *shared; /* the recordings that have been counted, as a set */
    const struct secrets *secrets;
};

static void add(struct load *sum, struct load part, double times)
{
    sum->requests += part.requests * times;
    sum->polled += part.polled * times;
    sum->writes += part.writes * times;
}

static bool may_create(const struct value *request)
{
    const struct value *method = value_get(request, "method");

    if (!method)
        return value_get(request, "json") || value_get(request, "form") || value_get(request, "body");
    return !value_is_text(method, "GET") && !value_is_text(method, "HEAD") &&
           !value_is_text(method, "DELETE");
}

/* Its set-up, its baseline, and the clean-up of what it makes. */
static struct load intent_load(const struct value *section)
{
    struct load load = {.requests = !!value_get(section, "effects") + !!value_get(section, "cleanup")};

    FOR_ITEMS (action, value_get(section, "setup"))
        add(&load, (struct load){1, 0, may_create(action) || value_get(action, "command")}, 1);
    return load;
}

static double number_in(const struct counting *counting, const struct value *step, const char *key)
{
    struct value *variables = value_map(counting->arena);
    const struct value *number = value_get(step, key);
    struct scope scope = {.parent = &counting->plan->contract->variables, .variables = variables};
    struct error ignored;

    value_set(counting->arena, variables, "contract", counting->plan->contract->root);
    if (!number)
        return 1;
    if (template_fill(&number, counting->arena, number, &scope, &ignored) < 0)
        number = value_at(counting->plan->contract->root, "limits.max_requests");
    return value_double(number);
}

static struct load script_load(struct counting *counting, const struct value *script);

static const struct value *recording_named(const struct counting *counting, const struct value *name)
{
    return value_get_bytes(counting->plan->catalogue.recordings, value_bytes(name));
}

/* Proving that nothing more happens takes a drain, the control once more, and a last reading. */
static struct load proof_load(struct counting *counting, const struct value *script)
{
    struct load load = script_load(counting, recording_named(counting, value_get(script, "control")));

    add(&load, (struct load){1 + !!value_at(counting->plan->contract->root, "hooks.drain"), 1, 0}, 1);
    return load;
}

static struct load storm_load(const struct counting *counting, const struct value *step)
{
    double limit = value_double(value_at(counting->plan->contract->root, "rate_limit.limit"));
    struct load load = {0}, one = intent_load(counting->subject.section);

    add(&one, (struct load){1, 0, may_create(value_get(counting->subject.section, "request"))}, 1);
    add(&load, one, STORM_FACTOR * limit + STORM_CANDIDATES + (value_get(step, "beside") ? limit + 1 : 0));
    return load;
}

static struct load step_load(struct counting *counting, const struct value *script, const struct value *step)
{
    const struct value *section = counting->subject.section, *events = value_get(step, "deliver");
    bool is_polled = value_get(step, "until") || value_get(step, "hold");
    double repeat = number_in(counting, step, "repeat");
    struct load load = {0};

    if (value_get(step, "send")) {
        /* A write that is polled has no bound but the budget. */
        double writes = !may_create(value_get(step, "send")) ? 0
                        : is_polled
                            ? value_double(value_at(counting->plan->contract->root, "limits.max_requests"))
                            : 1;

        add(&load, (struct load){1, is_polled, writes}, repeat);
    } else if (value_get(step, "call")) {
        add(&load, (struct load){1, 1, value_is_text(value_get(step, "call"), "request")}, repeat);
    } else if (events) {
        bool is_one = value_is_text(events, "first") || value_is_text(events, "last");
        double count = is_one ? repeat : (double)value_count(value_get(section, "sequence"));

        add(&load, (struct load){1, 1, 1}, count + !!value_get(step, "redeliver"));
    } else if (value_get(step, "storm")) {
        load = storm_load(counting, step);
    } else if (value_get(step, "listen")) {
        add(&load, intent_load(section), number_in(counting, step, "calls"));
        add(&load, (struct load){1, 1, 1}, number_in(counting, step, "calls"));
    } else if (value_get(step, "probe") && probe_named(section, value_text(value_get(step, "probe")))) {
        load = value_get(step, "shows") || value_get(step, "becomes") ? load : proof_load(counting, script);
        add(&load, (struct load){1, 1, 0}, 1);
    } else if (value_get(step, "follow") || value_get(step, "reach")) {
        load = value_get(step, "follow") ? proof_load(counting, script) : load;
        add(&load, (struct load){1, 1, 0}, 1 + (double)value_count(value_get(section, "actions")));
    } else if (value_get(step, "hook") || value_get(step, "signal") || value_get(step, "log") ||
               value_get(step, "token")) {
        load = (struct load){1, 1, 0};
    }
    return load;
}

/* Of its own steps, over all of its cases. */
static struct load script_load(struct counting *counting, const struct value *script)
{
    const struct value *section = counting->subject.section;
    struct load one_case = {0}, load = {0};

    if (!value_get(script, "steps"))
        return load;
    add(&one_case, intent_load(section), 1 + (double)value_count(value_get(script, "intents")));
    FOR_ITEMS (step, value_get(script, "steps"))
        add(&one_case, step_load(counting, script, step), 1);
    FOR_ITEMS (step, value_get(script, "finally"))
        add(&one_case, step_load(counting, script, step), 1);
    add(&load, one_case,
        (double)value_count(script_cases(counting->arena, counting->plan, script, counting->subject)));
    return load;
}

static void add_script(struct load *sum, struct counting *counting, const struct value *script);

/* A recording is made once for each subject. */
static void add_recording(struct load *sum, struct counting *counting, const struct value *name)
{
    const struct value *script = recording_named(counting, name);
    const char *key =
        arena_printf(counting->arena, "%p %p", (const void *)script, (const void *)counting->subject.section);
    struct finding lack = finding_new(counting->arena);

    if (!script || json_object_get(counting->shared, key))
        return;
    json_object_set_new(counting->shared, key, json_true());
    if (script_check_needs(&lack, counting->plan, script, counting->subject) == 0)
        add_script(sum, counting, script);
}

static void add_script(struct load *sum, struct counting *counting, const struct value *script)
{
    add_recording(sum, counting, value_get(script, "control"));
    FOR_ITEMS (name, value_get(script, "uses"))
        add_recording(sum, counting, name);
    add(sum, script_load(counting, script), 1);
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
    static const char *const keys[] = {"json", "form",   "query",   "headers",
                                       "vars", "expect", "capture", "env"};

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
    struct counting counting = {arena, plan, .shared = json_kept(arena, json_object()),
                                .secrets = contract_secrets(arena, plan->contract)};
    double budget = value_double(value_at(contract, "limits.max_requests"));
    double most_polls = 10 + 2 * value_seconds(value_at(contract, "limits.max_wait")) * MOST_POLLS_A_SECOND;
    struct load likely = {0}, worst = {0};
    struct value *hosts = value_list(arena);

    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
        for (const struct part *part = job->parts; part && part < job->parts + job->part_count; part++) {
            struct load load = {0};

            counting.subject = part->subject;
            add_script(&load, &counting, part->script);
            add(&likely, load, 1);
            add(&worst, load, script_is_plain(part->script) ? 1 : MAX_TRIES);
        }
    }
    add_host(hosts, &counting, value_get(contract, "base_url"));
    find_hosts(hosts, &counting, contract);

    double most_requests = fmin((worst.requests + worst.polled * most_polls) * MOST_SENDS, budget);

    return (struct forecast){hosts, fmin(likely.requests, budget), most_requests, fmin(likely.writes, budget),
                             fmin(worst.writes, budget)};
}
