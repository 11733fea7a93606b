/* signal: before | after (for built-in checks)
 * They stand around what causes the check's signal, which must then show in the logs or the metrics. */
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/log_search.h"
#include "kontrak/script/source.h"

#include "kontrak/client/telemetry.h"
#include "kontrak/data/regex.h"
#include "kontrak/model/response.h"

#include <string.h>

struct signal_step {
    struct step step;
    const char *name;
    const struct value *medium;   /* the contract's `logs` or `metrics` */
    const struct value *declared; /* its pattern, or its counter */
    bool is_logged, is_before;
};

static const struct step_key keys[] = {{"signal", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const words[] = {"before", "after", NULL};
    struct signal_step *signal = (struct signal_step *)step;
    const struct value *name = value_get(source->the_case->check, "signal"),
                       *in = value_get(source->the_case->check, "in");

    signal->name = value_text(name);
    signal->medium = value_get_bytes(source->contract->root, value_bytes(in));
    signal->declared = value_get_bytes(value_get(signal->medium, "signals"), value_bytes(name));
    signal->is_logged = value_is_text(in, "logs");
    signal->is_before = step_take_choice(source, "signal", words, 0) == 0;
    if (!signal->declared)
        step_refuse(source, "signal", "stands in a check that is about no declared signal");
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct signal_step *signal = (const struct signal_step *)step;

    traits_poll(traits, signal->medium, 1);
    traits->reads_log |= signal->is_logged;
}

struct signal_search {
    struct actor *actor;
    const struct regex *pattern;
    const struct value *ids;
};

static int count_lines(size_t *out, struct case_run *run, struct bytes log,
                       const struct signal_search *search)
{
    size_t steps = 0;

    for (*out = 0; log.length > 0;) {
        struct bytes line = log_next_line(&log);
        enum regex_result result = REGEX_NO_MATCH;

        line.length -= line.length > 0 && line.data[line.length - 1] == '\r' ? 1 : 0;
        FOR_ITEMS (id, search->ids)
            if (result == REGEX_NO_MATCH && log_holds_id(line, value_bytes(id)))
                result = regex_search_more(search->pattern, line, &steps);
        if (result == REGEX_GAVE_UP)
            return finding_unsure(&run->context.finding,
                                  "the signal's pattern took too much work on the log");
        *out += result == REGEX_MATCH ? 1 : 0;
    }
    return 0;
}

static int mark_lines(struct case_run *run, struct bytes log, const void *argument)
{
    const struct signal_search *search = argument;
    size_t count;

    if (count_lines(&count, run, log, search) < 0)
        return -1;
    search->actor->signal_mark = (double)count;
    return 1;
}

static int has_new_line(struct case_run *run, struct bytes log, const void *argument)
{
    const struct signal_search *search = argument;
    size_t count;

    return count_lines(&count, run, log, search) < 0 ? -1 : (double)count > search->actor->signal_mark;
}

static int signal_in_log(struct case_run *run, struct actor *actor, const char *name,
                         const struct value *pattern, bool is_before)
{
    struct signal_search search = {.actor = actor, .ids = log_ids_of_cause(run, actor)};
    struct finding *finding = &run->context.finding;
    struct error err = {0};

    if (regex_compile(&search.pattern, run->context.arena, value_bytes(pattern), &err) < 0)
        return finding_error(finding, &err);
    /* A line of the first, plain request may still be on its way, and must not be taken for the signal's. */
    if (is_before && actor->last && case_sleep(&run->context, run->context.run->limits.quiet) < 0)
        return -1;
    int found = log_poll(run, is_before ? mark_lines : has_new_line, &search);

    if (found != 0)
        return found < 0 ? -1 : 0;
    finding_compare(finding,
                    arena_printf(finding->arena, "a line that matches %s and holds %s", pattern->text,
                                 statuses_describe(finding->arena, search.ids)),
                    "none");
    return finding_fail(finding, "the signal %s wrote no line", name);
}

static int signal_in_metrics(struct case_run *run, struct actor *actor, const char *name, const char *counter,
                             bool is_before)
{
    struct polling polling = polling_start(&run->context, run->context.run->limits.settle);
    struct finding *finding = &run->context.finding;
    struct exchange *exchange = NULL;
    double count;

    do {
        exchange_let_go(exchange, run->context.arena);
        if (counter_read(&count, &exchange, &run->context, counter) < 0)
            return -1;
    } while (!is_before && !(count > actor->signal_mark) && polling_goes_on(&polling));
    history_add(&run->history, (struct move){.exchange = exchange});
    if (is_before)
        actor->signal_mark = count;
    if (is_before || count > actor->signal_mark)
        return 0;
    if (polling_ran_in_full(&polling) < 0)
        return -1;
    finding_compare(finding, arena_printf(finding->arena, "%s above %.15g", counter, actor->signal_mark),
                    arena_printf(finding->arena, "%.15g", count));
    return finding_fail(finding, "the signal %s did not raise its counter", name);
}

static int run_signal(struct case_run *run, const struct step *step)
{
    const struct signal_step *signal = (const struct signal_step *)step;
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0)
        return -1;
    if (signal->is_logged)
        return signal_in_log(run, actor, signal->name, signal->declared, signal->is_before);
    return signal_in_metrics(run, actor, signal->name, signal->declared->text, signal->is_before);
}

const struct step_kind signal_kind = {.keys = keys,
                                      .size = sizeof(struct signal_step),
                                      .activity = "waiting for the signal to show",
                                      .parse = parse,
                                      .traits = add_traits,
                                      .run = run_signal};
