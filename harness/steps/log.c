/* log: the `request-ids` of the responses so far are in the log, or it has `no-secrets`. */
#include "log_search.h"

#include "kontrak/model/response.h"

static int has_id(struct step *step, struct bytes log, const void *id)
{
    (void)step;
    return log_holds_id(log, value_bytes(id));
}

static int find_request_ids(struct step *step)
{
    struct finding *finding = &step->context->finding;

    FOR_ENTRIES (entry, &step->stage->recording) {
        const struct value *id =
            response_read(entry->exchange, value_get(step->context->run->contract, "request_id"));
        int found = value_is_scalar(id) ? log_poll(step, has_id, id)
                                        : finding_unsure(finding, "a response has no request id");

        if (found > 0)
            continue;
        finding_cite(finding, entry->exchange);
        if (found < 0)
            return -1;
        finding_compare(finding, arena_printf(finding->arena, "%s in the log", id->text), "not there");
        return finding_fail(finding, "the request id of a response with status %d is not in the log",
                            entry->exchange->status);
    }
    return 0;
}

/* Whether the log has caught up with the step's own traffic, as far as that can be told. */
static int is_up_to_date(struct step *step, struct bytes log, const void *ids)
{
    (void)step;
    FOR_ITEMS (id, ids)
        if (log_holds_id(log, value_bytes(id)))
            return 1;
    return value_count(ids) == 0 && log.length > 0;
}

static int has_no_secret(struct step *step, struct bytes log, const void *nothing)
{
    const struct secrets *guarded = step->context->run->guarded;
    struct finding *finding = &step->context->finding;
    size_t doubtful = 0;

    (void)nothing;
    if (log.length == 0)
        return finding_unsure(finding, "nothing was logged during the run");
    for (size_t number = 1; log.length > 0; number++) {
        struct bytes line = log_next_line(&log);
        enum exposure exposure = secrets_exposure(guarded, line);

        doubtful = exposure == EXPOSURE_POSSIBLE && !doubtful ? number : doubtful;
        if (exposure != EXPOSURE_CERTAIN)
            continue;
        finding_compare(
            finding, "no credential or signing secret",
            secrets_redact_part(finding->arena, step->context->run->secrets, line, 0, EXCERPT_BYTES).data);
        return finding_fail(finding, "line %zu of what the run caused to be logged holds a secret", number);
    }
    if (doubtful)
        return finding_unsure(
            finding, "line %zu may hold a secret, but one so plain could be there by chance", doubtful);
    return 1;
}

static int find_no_secrets(struct step *step)
{
    struct value *ids = value_clone(step->context->arena, log_ids_of_cause(step));
    struct exchange *last = step->actor->last;
    const struct value *request_id =
        last ? response_read(last, value_get(step->context->run->contract, "request_id")) : NULL;

    if (value_is_scalar(request_id))
        value_append(step->context->arena, ids, request_id);
    if (log_poll(step, is_up_to_date, ids) < 0 ||
        case_sleep(step->context, step->context->run->limits.quiet) < 0)
        return -1;
    return log_poll(step, has_no_secret, NULL) < 0 ? -1 : 0;
}

int step_log(struct step *step)
{
    return value_is_text(step_get(step, "log"), "no-secrets") ? find_no_secrets(step)
                                                              : find_request_ids(step);
}
