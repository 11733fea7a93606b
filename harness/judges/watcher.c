#include "judges.h"
#include "kontrak/base/kept.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/regex.h"

#include <string.h>

enum { SAMPLES_KEPT = 2, LONGEST_KEY = 128, MAX_LISTED = 100 };

static const struct {
    const char *name;
    int (*fold)(struct watcher *watcher, struct exchange *exchange);
} folds[] = {
    {"envelope", watch_envelope},
    {"mapping", watch_mapping},
    {"code-in-success", watch_code_in_success},
    {"retryable", watch_retryable},
    {"stack-trace", watch_stack_trace},
    {"response-schema", watch_response_schema},
    {"echo", watch_echo},
    {"present", watch_present},
    {"unique", watch_unique},
    {"same-id", watch_same_id},
};

static int compile_patterns(struct watcher *watcher)
{
    struct buffer either = buffer_new(watcher->finding.arena);
    struct error err = {0};

    FOR_ITEMS (pattern, watcher->rule)
        buffer_printf(&either, "%s(?:%s)", either.length ? "|" : "", value_text(pattern));
    if (regex_compile_scanner(&watcher->pattern, watcher->finding.arena, buffer_bytes(&either), &err) < 0)
        return finding_error(&watcher->finding, &err);
    return 0;
}

int watcher_start(struct watcher *watcher, const struct value *watch)
{
    watcher->chance_cases = value_list(watcher->finding.arena);
    watcher->memory = json_kept(watcher->finding.arena, json_object());
    for (size_t i = 0; i < COUNT_OF(folds); i++) {
        if ((watcher->rule = value_get(watch, folds[i].name))) {
            watcher->fold = folds[i].fold;
            return watcher->fold == watch_stack_trace ? compile_patterns(watcher) : 0;
        }
    }
    return finding_unsure(&watcher->finding, "the check names no known watcher");
}

const char *watcher_key(struct arena *arena, struct bytes name)
{
    return name.length > LONGEST_KEY || memchr(name.data, '\0', name.length) ? sha256_hex(arena, name)
                                                                             : name.data;
}

/* The same in every run: what was sent, and how it was refused. */
static const char *case_of(const struct exchange *exchange)
{
    return arena_printf(exchange->arena, "%s%s%s, status %d", exchange->operation ? exchange->operation : "",
                        exchange->operation ? " " : "", role_name(exchange->role), exchange->status);
}

/* A request that finds its key in flight, or its quota spent, may not do so in the next run. */
static void note_chance(struct watcher *watcher, const struct exchange *exchange)
{
    int status = exchange->status;

    if (status != 409 && status != 423 && status != 425 && status != 429)
        return;
    const struct value *name = value_string(exchange->arena, case_of(exchange));

    if (!value_has_text(watcher->chance_cases, name))
        value_append(watcher->finding.arena, watcher->chance_cases, value_copy(watcher->finding.arena, name));
}

/* The first failure keeps its place, and later ones are only listed. */
static void see_after_failure(struct watcher *watcher, struct exchange *exchange)
{
    struct finding first = watcher->finding;
    size_t blind_reads = exchange->blind_reads;

    if (finding_has_broken(&first, case_of(exchange)))
        return;
    if (first.broken_count + first.unjudged_count >= MAX_LISTED) {
        finding_add_unjudged(&watcher->finding, "the other responses",
                             "too many kinds of response broke the rule");
        return;
    }
    watcher->finding = finding_new(first.arena);
    int applied = watcher->fold(watcher, exchange);

    if (exchange->blind_reads > blind_reads) {
        finding_add_unjudged(&first, case_of(exchange), exchange->unread);
    } else if (applied < 0 && watcher->finding.verdict == VERDICT_FAIL) {
        finding_add_broken(&first, case_of(exchange), watcher->finding.message);
        finding_cite(&first, exchange);
    }
    watcher->finding = first;
}

void watcher_see(struct watcher *watcher, struct exchange *exchange)
{
    struct finding *finding = &watcher->finding;

    if (exchange->status == 0 || exchange->is_unwatched || exchange->role > ROLE_SEND ||
        (exchange->role == ROLE_SEND && !exchange->is_at_base_url))
        return;
    note_chance(watcher, exchange);
    if (finding->verdict == VERDICT_FAIL)
        see_after_failure(watcher, exchange);
    if (finding->verdict != VERDICT_PASS)
        return;

    size_t blind_reads = exchange->blind_reads;
    int applied = watcher->fold(watcher, exchange);

    if (exchange->blind_reads > blind_reads)
        applied = finding_unread(finding, exchange);
    /* Once it has failed, the responses that passed are no evidence. */
    if (applied < 0) {
        finding->evidence_count = 0;
        finding_cite(finding, watcher->earlier);
        finding->decisive = exchange->id;
    }
    if (finding->verdict == VERDICT_FAIL)
        finding_add_broken(finding, case_of(exchange), finding->message);
    if (applied < 0 || (applied > 0 && watcher->judged++ < SAMPLES_KEPT))
        finding_cite(finding, exchange);
}
