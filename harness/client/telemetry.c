#include "kontrak/client/telemetry.h"

#include "kontrak/client/action.h"
#include "kontrak/data/prometheus.h"
#include "kontrak/io/tail.h"

#include <string.h>

enum { LANDMARK_BYTES = 512 };

struct target_log {
    struct tail *tail;
    struct bytes landmark; /* the end of what an action gave when the run began */
    size_t first_length;
};

static int fetch(struct exchange **out, struct case_context *context, const char *section)
{
    struct outgoing outgoing = {.role = ROLE_PROBE,
                                .label = section,
                                .request = value_get(context->run->contract, section),
                                .intent =
                                    intent_new(context->arena, context->run, (struct subject){0}, NULL)};

    if (action_run(out, context, &outgoing) == 0)
        return 0;
    context->finding.message = arena_printf(context->arena, "%s: %s", section, context->finding.message);
    return -1;
}

void log_open(struct run *run)
{
    const char *path = value_text(value_at(run->contract, "logs.file"));
    struct target_log *log = run->log = ARENA_NEW(run->arena, struct target_log);
    struct case_context context = case_context_new(run);
    struct exchange *first;

    if (path) {
        log->tail = tail_open(run->arena, path);
    } else if (fetch(&first, &context, "logs") == 0) {
        struct bytes text = first->response.body;
        size_t length = text.length < LANDMARK_BYTES ? text.length : LANDMARK_BYTES;

        log->first_length = text.length;
        log->landmark =
            (struct bytes){arena_copy(run->arena, text.data + text.length - length, length), length};
    }
    arena_free(context.arena);
}

/* An action may give the whole log, or only its last lines, or a log that has been rotated since. */
static struct bytes since_start(const struct target_log *log, struct bytes text)
{
    struct bytes mark = log->landmark;
    const char *found = text.length >= log->first_length ? text.data + log->first_length - mark.length : NULL;

    if (mark.length == 0 || !text.data)
        return text;
    if (!found || memcmp(found, mark.data, mark.length) != 0)
        found = memmem(text.data, text.length, mark.data, mark.length);
    if (!found)
        return text;
    return (struct bytes){found + mark.length, (size_t)(text.data + text.length - found) - mark.length};
}

int log_read(struct bytes *out, struct case_context *context, struct arena *arena)
{
    const struct target_log *log = context->run->log;
    struct case_context reading = {context->run, arena, finding_new(arena), .noise = NULL};
    struct exchange *exchange;

    if (!log)
        return finding_unsure(&context->finding, "the contract has no logs");
    if (log->tail) {
        const char *problem = tail_read(out, log->tail);

        return problem ? finding_unsure(&context->finding, "logs.file cannot be read: %s", problem) : 0;
    }
    if (fetch(&exchange, &reading, "logs") < 0) {
        finding_copy(&context->finding, &reading.finding);
        return -1;
    }
    context->excused += reading.excused;
    *out = since_start(log, exchange->response.body);
    return 0;
}

int counter_read(double *out, struct exchange **exchange, struct case_context *context, const char *counter)
{
    if (fetch(exchange, context, "metrics") < 0)
        return -1;
    if (prometheus_sum(out, (*exchange)->response.body, counter))
        return 0;
    finding_cite(&context->finding, *exchange);
    return finding_unsure(&context->finding, "the response of metrics is not Prometheus text");
}
