/* same-answer: compares the answers labelled "first" and "second".
 *   true    the second is a faithful replay
 *   false   the second, if it succeeded, is an answer of its own */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/model/answer.h"

#include <string.h>

/* Each member is looked up, which takes too long in an object that is wider. */
enum { WIDEST_SEARCHED = 1000, LONGEST_PATH = 4096 };

static const struct value *without(struct arena *arena, const struct value *body,
                                   const struct value *location)
{
    const struct jsonpath *path;
    struct error ignored;

    FOR_ITEMS (each, location)
        body = without(arena, body, each);
    if (!value_is(location, VALUE_STRING) ||
        jsonpath_parse(&path, arena, value_bytes(location), &ignored) < 0)
        return body;
    const struct value *rest = jsonpath_edit(arena, path, body, NULL);

    return rest ? rest : body;
}

/* The body, less what a replay may change. Text that is not JSON is one string. */
static const struct value *lasting_part(const struct hearing *hearing, struct exchange *exchange)
{
    static const char *const of_operation[] = {"idempotency.volatile", "idempotency.marker", "state",
                                               "version"};
    static const char *const of_contract[] = {"request_id", "trace_id"};
    struct arena *arena = hearing->finding->arena;
    const struct value *body = exchange_json(exchange);

    if (!body)
        return value_from_bytes(arena, exchange->response.body);
    for (size_t i = 0; i < COUNT_OF(of_operation); i++)
        body = without(arena, body, value_at(hearing->section, of_operation[i]));
    for (size_t i = 0; i < COUNT_OF(of_contract); i++)
        body = without(arena, body, value_get(hearing->contract, of_contract[i]));
    return body;
}

static int differ(struct hearing *hearing, const char *what, const char *expected, const char *actual)
{
    finding_compare(hearing->finding, expected ? expected : "nothing", actual ? actual : "nothing");
    return finding_fail(hearing->finding, "the replay differs from the first answer in %s", what);
}

/* Names the innermost place where they differ. */
static int compare_bodies(struct hearing *hearing, const struct value *first, const struct value *second,
                          const char *path)
{
    struct arena *arena = hearing->finding->arena;

    if (first && second && value_equal(first, second))
        return 0;
    bool is_searched = value_is(first, VALUE_MAP) && value_is(second, VALUE_MAP) &&
                       first->count <= WIDEST_SEARCHED && second->count <= WIDEST_SEARCHED;

    for (int side = 0; side < 2 && is_searched; side++) {
        const struct value *listed = side == 0 ? first : second;

        FOR_MEMBERS (member, listed) {
            struct bytes name = value_bytes(member->key);
            const struct value *before = value_get_bytes(first, name), *after = value_get_bytes(second, name);

            if (!value_equal(before, after))
                return compare_bodies(hearing, before, after,
                                      strlen(path) < LONGEST_PATH ? jsonpath_member(arena, path, name)
                                                                  : path);
        }
    }
    return differ(hearing, strcmp(path, "$") == 0 ? "its body" : path, json_describe(arena, first),
                  json_describe(arena, second));
}

static int compare_header(struct hearing *hearing, const struct entry *first, const struct entry *second,
                          const char *name)
{
    struct arena *arena = hearing->finding->arena;
    const char *before = message_header(arena, &first->exchange->response, name);
    const char *after = message_header(arena, &second->exchange->response, name);
    bool is_media_type = strcmp(name, "Content-Type") == 0;

    if (before && after && is_media_type) {
        size_t length = strcspn(before, "; ");

        if (length == strcspn(after, "; ") && strncasecmp(before, after, length) == 0)
            return 0;
    }
    return !before || (after && strcmp(before, after) == 0) ? 0 : differ(hearing, name, before, after);
}

static int judge_faithful(struct hearing *hearing, const struct entry *first, const struct entry *second)
{
    struct arena *arena = hearing->finding->arena;
    const struct value *replay = value_at(hearing->section, "idempotency.replay");
    const struct value *marker = value_at(hearing->section, "idempotency.marker");

    if (first->id && second->id && !value_equal(first->id, second->id))
        return finding_unsure(hearing->finding, "there was no replay to judge: the request ran again");
    if (replay ? !answer_is(second->exchange, replay, hearing->contract)
               : first->exchange->status != second->exchange->status)
        return differ(hearing, "its status",
                      replay ? outcome_describe(arena, replay)
                             : arena_printf(arena, "%d", first->exchange->status),
                      answer_describe(arena, second->exchange, hearing->contract));
    if (marker && !answer_read(second->exchange, marker)) {
        finding_compare(hearing->finding, location_describe(arena, marker), "nothing");
        return finding_fail(hearing->finding, "the replay is not marked as one");
    }
    if (compare_header(hearing, first, second, "Content-Type") < 0 ||
        compare_header(hearing, first, second, "Location") < 0)
        return -1;
    return compare_bodies(hearing, lasting_part(hearing, first->exchange),
                          lasting_part(hearing, second->exchange), "$");
}

static int judge_own_answer(struct hearing *hearing, const struct entry *first, const struct entry *second)
{
    bool names_first_intent = bytes_contain(second->exchange->response.body, bytes_of(first->ref));
    bool is_alike =
        value_equal(lasting_part(hearing, first->exchange), lasting_part(hearing, second->exchange));

    if (!second->is_admitted || (!names_first_intent && (!is_alike || !hearing->finding->lacked_probe)))
        return 0;
    if (!names_first_intent && !first->id)
        return finding_unsure(hearing->finding,
                              "the two operations answer alike, and there is no effects probe to go by");
    finding_compare(hearing->finding, "an answer of its own, or a refusal", "the first operation's answer");
    return finding_fail(hearing->finding, "the key brought back another operation's answer");
}

int judge_same_answer(struct hearing *hearing)
{
    const struct entry *first = recording_find(hearing->recording, "first");
    const struct entry *second = recording_find(hearing->recording, "second");

    if (!first || !second)
        return finding_unsure(hearing->finding, "there are no two answers to compare");
    return (value_is_true(hearing->rule) ? judge_faithful : judge_own_answer)(hearing, first, second);
}
