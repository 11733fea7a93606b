/* signal: `before` and `after` stand around what causes the script's signal, which must then show `in` the
 * logs or the metrics. */
#include "log_search.h"

#include "kontrak/client/telemetry.h"
#include "kontrak/data/regex.h"
#include "kontrak/model/response.h"

#include <string.h>

struct signal_search {
    const struct regex *pattern;
    const struct value *ids;
};

static int count_lines(size_t *out, struct step *step, struct bytes log, const struct signal_search *search)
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
            return finding_unsure(&step->context->finding,
                                  "the signal's pattern took too much work on the log");
        *out += result == REGEX_MATCH ? 1 : 0;
    }
    return 0;
}

static int mark_lines(struct step *step, struct bytes log, const void *search)
{
    size_t count;

    if (count_lines(&count, step, log, search) < 0)
        return -1;
    step->actor->signal_mark = (double)count;
    return 1;
}

static int has_new_line(struct step *step, struct bytes log, const void *search)
{
    size_t count;

    return count_lines(&count, step, log, search) < 0 ? -1 : (double)count > step->actor->signal_mark;
}

static int signal_in_log(struct step *step, const char *name, const struct value *pattern, bool is_before)
{
    struct signal_search search = {.ids = log_ids_of_cause(step)};
    struct finding *finding = &step->context->finding;
    struct error err = {0};

    if (regex_compile(&search.pattern, step->context->arena, value_bytes(pattern), &err) < 0)
        return finding_error(finding, &err);
    /* A line of the first, plain request may still be on its way, and must not be taken for the signal's. */
    if (is_before && step->actor->last && case_sleep(step->context, step->context->run->limits.quiet) < 0)
        return -1;
    int found = log_poll(step, is_before ? mark_lines : has_new_line, &search);

    if (found != 0)
        return found < 0 ? -1 : 0;
    finding_compare(finding,
                    arena_printf(finding->arena, "a line that matches %s and holds %s", pattern->text,
                                 statuses_describe(finding->arena, search.ids)),
                    "none");
    return finding_fail(finding, "the signal %s wrote no line", name);
}

static int signal_in_metrics(struct step *step, const char *name, const char *counter, bool is_before)
{
    struct polling polling = polling_start(step->context, step->context->run->limits.settle);
    struct finding *finding = &step->context->finding;
    struct exchange *exchange = NULL;
    double count;

    do {
        exchange_let_go(exchange, step->context->arena);
        if (counter_read(&count, &exchange, step->context, counter) < 0)
            return -1;
    } while (!is_before && !(count > step->actor->signal_mark) && polling_goes_on(&polling));
    recording_add(&step->stage->recording, (struct entry){.exchange = exchange});
    if (is_before)
        step->actor->signal_mark = count;
    if (is_before || count > step->actor->signal_mark)
        return 0;
    if (polling_ran_in_full(&polling) < 0)
        return -1;
    finding_compare(finding,
                    arena_printf(finding->arena, "%s above %.15g", counter, step->actor->signal_mark),
                    arena_printf(finding->arena, "%.15g", count));
    return finding_fail(finding, "the signal %s did not raise its counter", name);
}

int step_signal(struct step *step)
{
    const char *name = value_text(value_get(step->stage->script, "signal"));
    const char *medium = value_text(value_get(step->stage->script, "in"));
    const struct value *section = medium ? value_get(step->context->run->contract, medium) : NULL;
    const struct value *declared = name ? value_get(value_get(section, "signals"), name) : NULL;
    bool is_before = value_is_text(step_get(step, "signal"), "before");

    if (!medium || !declared)
        return finding_unsure(&step->context->finding, "the check is about no declared signal");
    if (strcmp(medium, "logs") == 0)
        return signal_in_log(step, name, declared, is_before);
    return signal_in_metrics(step, name, declared->text, is_before);
}
