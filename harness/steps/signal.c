/* signal: WHEN (for built-in checks)
 * They stand around what causes the check's signal, which must then show in the logs or the metrics.
 *   before   takes the reading that the next one is compared with
 *   absent   what was sent since is no cause, and must not have shown as one
 *   after    it has shown
 *   again    it has shown a second time, and a counter then stays where it is */
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/log_search.h"
#include "kontrak/script/source.h"

#include "kontrak/client/telemetry.h"
#include "kontrak/data/regex.h"
#include "kontrak/model/response.h"

enum moment { BEFORE, ABSENT, AFTER, AGAIN };

struct signal_step {
    struct step step;
    const char *name;
    const struct value *medium;   /* the contract's `logs` or `metrics` */
    const struct value *declared; /* its pattern, or its counter */
    enum moment moment;
    bool is_logged;
};

static const struct step_key keys[] = {{"signal", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const words[] = {"before", "absent", "after", "again", NULL};
    struct signal_step *signal = (struct signal_step *)step;
    const struct value *name = value_get(source->the_case->check, "signal"),
                       *in = value_get(source->the_case->check, "in");

    signal->name = value_text(name);
    signal->medium = value_get_bytes(source->contract->root, value_bytes(in));
    signal->declared = value_get_bytes(value_get(signal->medium, "signals"), value_bytes(name));
    signal->is_logged = value_is_text(in, "logs");
    signal->moment = (enum moment)step_take_choice(source, "signal", words, 0);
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

        if (line.length > 0 && line.data[line.length - 1] == '\r')
            line.length--;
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
    double mark = search->actor->signal_mark;

    return mark_lines(run, log, search) < 0 ? -1 : search->actor->signal_mark > mark;
}

static int signal_in_log(struct case_run *run, struct actor *actor, const struct signal_step *signal)
{
    struct signal_search search = {.actor = actor, .ids = log_ids_of_cause(run, actor)};
    struct finding *finding = &run->context.finding;
    double mark = actor->signal_mark;
    struct error err = {0};

    if (regex_compile(&search.pattern, run->context.arena, value_bytes(signal->declared), &err) < 0)
        return finding_error(finding, &err);

    int found = log_poll(run, signal->moment >= AFTER ? has_new_line : mark_lines, &search);

    if (found < 0)
        return -1;
    if (signal->moment == ABSENT && actor->signal_mark > mark) {
        finding->fix = "Narrow the signal's pattern to the line that only the signal writes.";
        return finding_unsure(finding, "the pattern of the signal %s also matches a line of a plain request",
                              signal->name);
    }
    if (found > 0)
        return 0;
    finding_compare(finding,
                    arena_printf(finding->arena, "a line that matches %s and holds %s",
                                 signal->declared->text, statuses_describe(finding->arena, search.ids)),
                    "none");
    return finding_fail(finding, "the signal %s wrote no line", signal->name);
}

/* Moves the actor's mark to the reading. Returns 1 if that is a rise, else 0, or -1. */
static int read_counter(struct case_run *run, struct actor *actor, const struct signal_step *signal)
{
    double mark = actor->signal_mark;
    struct exchange *exchange;

    if (counter_read(&actor->signal_mark, &exchange, &run->context, signal->declared->text) < 0)
        return -1;
    if (actor->signal_mark != mark || !history_find(&run->history, "metrics"))
        history_add(&run->history, (struct move){.exchange = exchange});
    exchange_let_go(exchange, run->context.arena);
    return actor->signal_mark > mark;
}

static int doubt_counter(struct case_run *run, const struct signal_step *signal, const char *when)
{
    struct finding *finding = &run->context.finding;

    finding->fix =
        "Name a counter that only this signal raises, and audit a system that has no other traffic.";
    return finding_unsure(finding, "%s also rises %s, so a rise proves nothing", signal->declared->text,
                          when);
}

/* What earlier checks caused may still be coming in. */
static int await_stillness(struct case_run *run, struct actor *actor, const struct signal_step *signal)
{
    struct polling polling = polling_start(&run->context, run->context.run->limits.settle);
    int rose = read_counter(run, actor, signal);

    if (rose < 0)
        return -1;
    do {
        if (case_sleep(&run->context, run->context.run->limits.quiet) < 0)
            return -1;
        rose = read_counter(run, actor, signal);
    } while (rose > 0 && polling_goes_on(&polling));
    return rose > 0 ? doubt_counter(run, signal, "by itself") : rose;
}

static int require_no_rise(struct case_run *run, struct actor *actor, const struct signal_step *signal,
                           const char *when)
{
    int rose = read_counter(run, actor, signal);

    if (rose <= 0)
        return rose;
    run->context.finding.is_worth_another_try = true;
    return doubt_counter(run, signal, when);
}

static double last_change(const struct case_run *run)
{
    double when = clock_monotonic();

    FOR_EVIDENCE (move, &run->history)
        if (move->role == ROLE_PROBE)
            when = move->started;
    return when;
}

static int await_rise(struct case_run *run, struct actor *actor, const struct signal_step *signal)
{
    struct polling polling = polling_start(&run->context, run->context.run->limits.settle);
    struct finding *finding = &run->context.finding;
    double previous = last_change(run);
    int rose;

    do
        rose = read_counter(run, actor, signal);
    while (rose == 0 && polling_goes_on(&polling));
    if (rose < 0 || (rose == 0 && polling_ran_in_full(&polling) < 0))
        return -1;
    if (rose == 0) {
        finding_compare(
            finding,
            arena_printf(finding->arena, "%s above %.15g", signal->declared->text, actor->signal_mark),
            arena_printf(finding->arena, "%.15g", actor->signal_mark));
        return finding_fail(finding, "the signal %s did not raise its counter", signal->name);
    }
    if (signal->moment != AGAIN)
        return 0;
    /* If the last two rises were only part of a series, the next comes as soon. */
    if (case_sleep(&run->context, 2 * (clock_monotonic() - previous) + run->context.run->limits.quiet) < 0)
        return -1;
    return require_no_rise(run, actor, signal, "by itself");
}

static int run_signal(struct case_run *run, const struct step *step)
{
    const struct signal_step *signal = (const struct signal_step *)step;
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0)
        return -1;
    run->awaits_signal = true;
    /* The plain request's line or count may still be on its way. */
    if (signal->moment == ABSENT && case_sleep(&run->context, run->context.run->limits.quiet) < 0)
        return -1;
    if (signal->is_logged)
        return signal_in_log(run, actor, signal);
    if (signal->moment == BEFORE)
        return await_stillness(run, actor, signal);
    if (signal->moment == ABSENT)
        return require_no_rise(run, actor, signal, "with a plain request");
    return await_rise(run, actor, signal);
}

const struct step_kind signal_kind = {.keys = keys,
                                      .size = sizeof(struct signal_step),
                                      .activity = "waiting for the signal to show",
                                      .parse = parse,
                                      .traits = add_traits,
                                      .run = run_signal};
