/* log: WHAT (for built-in checks)
 * The `request-ids` of the responses so far are in the log, or it has `no-secrets`. */
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/log_search.h"
#include "kontrak/script/source.h"

#include "kontrak/data/regex.h"
#include "kontrak/model/response.h"

#include <string.h>

/* A shorter number may as well be a status, a size or a time. */
enum { FEWEST_TELLING_DIGITS = 7 };

struct log_step {
    struct step step;
    bool seeks_secrets;
};

static const struct step_key keys[] = {{"log", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const words[] = {"request-ids", "no-secrets", NULL};

    ((struct log_step *)step)->seeks_secrets = step_take_choice(source, "log", words, 0) == 1;
}

static void add_traits(struct traits *traits, const struct step *step)
{
    (void)step;
    traits_poll(traits, value_get(traits->contract->root, "logs"), 1);
    traits->reads_log = true;
}

static int has_id(struct case_run *run, struct bytes log, const void *id)
{
    (void)run;
    return log_holds_id(log, value_bytes(id));
}

static int has_match(struct case_run *run, struct bytes log, const void *pattern)
{
    size_t steps = 0;

    (void)run;
    return regex_search_more(pattern, log, &steps) == REGEX_MATCH;
}

/* The id is in the log. A short number counts only where the log calls it an id, or sets it in brackets. */
static int rule_out_chance(struct case_run *run, const struct value *id)
{
    struct case_context *context = &run->context;
    size_t digits = strspn(id->text, "0123456789");
    const struct regex *pattern;
    struct error err = {0};

    if (id->text[digits] || digits >= FEWEST_TELLING_DIGITS)
        return 1;

    const char *named =
        arena_printf(context->arena, "(?i)(?:(?:id|req|request)\\W{1,4}|[[#])%s\\b", id->text);

    if (regex_compile(&pattern, context->arena, bytes_of(named), &err) < 0)
        return finding_error(&context->finding, &err);

    int found = log_poll(run, has_match, pattern);

    if (found != 0)
        return found;
    return finding_unsure(&context->finding,
                          "the request id %s is in the log, but so short a number could be there by chance",
                          id->text);
}

static int find_request_ids(struct case_run *run)
{
    struct finding *finding = &run->context.finding;

    FOR_EVIDENCE (move, &run->history) {
        const struct value *id =
            response_read(move->exchange, value_get(run->context.run->contract, "request_id"));
        int found = value_is_scalar(id) ? log_poll(run, has_id, id)
                                        : finding_unsure(finding, "a response has no request id");

        if (found > 0)
            found = rule_out_chance(run, id);
        if (found > 0)
            continue;
        finding_cite(finding, move->exchange);
        if (found < 0)
            return -1;
        finding_compare(finding, arena_printf(finding->arena, "%s in the log", id->text), "not there");
        return finding_fail(finding, "the request id of a response with status %d is not in the log",
                            move->exchange->status);
    }
    return 0;
}

/* Whether the log has caught up with the step's own traffic, as far as that can be told. */
static int is_up_to_date(struct case_run *run, struct bytes log, const void *ids)
{
    (void)run;
    FOR_ITEMS (id, ids)
        if (log_holds_id(log, value_bytes(id)))
            return 1;
    return value_count(ids) == 0 && log.length > 0;
}

static int has_no_secret(struct case_run *run, struct bytes log, const void *nothing)
{
    const struct secrets *guarded = run->context.run->guarded;
    struct finding *finding = &run->context.finding;
    size_t doubtful = 0;

    (void)nothing;
    if (log.length == 0)
        return finding_unsure(finding, "nothing was logged during the run");
    for (size_t number = 1; log.length > 0; number++) {
        struct bytes line = log_next_line(&log);
        enum exposure exposure = secrets_exposure(guarded, line);

        if (exposure == EXPOSURE_POSSIBLE && !doubtful)
            doubtful = number;
        if (exposure != EXPOSURE_CERTAIN)
            continue;
        finding_compare(
            finding, "no credential or signing secret",
            secrets_redact_part(finding->arena, run->context.run->secrets, line, 0, EXCERPT_BYTES).data);
        return finding_fail(finding, "line %zu of what the run caused to be logged holds a secret", number);
    }
    if (doubtful)
        return finding_unsure(
            finding, "line %zu may hold a secret, but one so plain could be there by chance", doubtful);
    return 1;
}

static int find_no_secrets(struct case_run *run, const struct actor *actor)
{
    struct value *ids = value_clone(run->context.arena, log_ids_of_cause(run, actor));
    struct exchange *last = actor->last;
    const struct value *request_id =
        last ? response_read(last, value_get(run->context.run->contract, "request_id")) : NULL;

    if (value_is_scalar(request_id))
        value_append(run->context.arena, ids, request_id);
    if (log_poll(run, is_up_to_date, ids) < 0 ||
        case_sleep(&run->context, run->context.run->limits.quiet) < 0)
        return -1;
    return log_poll(run, has_no_secret, NULL) < 0 ? -1 : 0;
}

static int run_log(struct case_run *run, const struct step *step)
{
    struct actor *actor;

    if (!((const struct log_step *)step)->seeks_secrets)
        return find_request_ids(run);
    return intent_begin(&actor, run, step->intent) < 0 ? -1 : find_no_secrets(run, actor);
}

const struct step_kind log_kind = {.keys = keys,
                                   .size = sizeof(struct log_step),
                                   .activity = "waiting for the log",
                                   .parse = parse,
                                   .traits = add_traits,
                                   .run = run_log};
