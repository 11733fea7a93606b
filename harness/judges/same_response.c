/* same-response: compares the responses labelled "first" and "second".
 *   true       each second is a faithful replay
 *   false      the second, if it succeeded, is a response of its own; a "twin" is one with the same ref
 *   query      the same, for a second that differed only in its query; "again" is a later replay
 *   withheld   the second, a refusal, does not have the first one's body */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/model/response.h"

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
static const struct value *lasting_part(const struct judge_input *input, struct exchange *exchange)
{
    static const char *const of_operation[] = {"idempotency.volatile", "idempotency.marker", "state",
                                               "version"};
    static const char *const of_contract[] = {"request_id", "trace_id"};
    struct arena *arena = input->finding->arena;
    const struct value *body = exchange_json(exchange);

    if (!body)
        return value_from_bytes(arena, exchange->response.body);
    for (size_t i = 0; i < COUNT_OF(of_operation); i++)
        body = without(arena, body, value_at(input->section, of_operation[i]));
    for (size_t i = 0; i < COUNT_OF(of_contract); i++)
        body = without(arena, body, value_get(input->contract, of_contract[i]));
    return body;
}

static int differ(struct judge_input *input, const char *what, const char *expected, const char *actual)
{
    finding_compare(input->finding, expected ? expected : "nothing", actual ? actual : "nothing");
    return finding_fail(input->finding, "the replay differs from the first response in %s", what);
}

/* Names the innermost place where they differ. */
static int compare_bodies(struct judge_input *input, const struct value *first, const struct value *second,
                          const char *path)
{
    struct arena *arena = input->finding->arena;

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
                return compare_bodies(input, before, after,
                                      strlen(path) < LONGEST_PATH ? jsonpath_member(arena, path, name)
                                                                  : path);
        }
    }
    return differ(input, strcmp(path, "$") == 0 ? "its body" : path, json_describe(arena, first),
                  json_describe(arena, second));
}

static int compare_header(struct judge_input *input, const struct move *first, const struct move *second,
                          const char *name)
{
    struct arena *arena = input->finding->arena;
    const char *before = message_header(arena, &first->exchange->response, name);
    const char *after = message_header(arena, &second->exchange->response, name);
    bool is_media_type = strcmp(name, "Content-Type") == 0;

    if (before && after && is_media_type) {
        size_t length = strcspn(before, "; ");

        if (length == strcspn(after, "; ") && strncasecmp(before, after, length) == 0)
            return 0;
    }
    if (!before || (after && strcmp(before, after) == 0))
        return 0;
    return differ(input, name, before, after);
}

static int judge_faithful(struct judge_input *input, const struct move *first, const struct move *second)
{
    struct arena *arena = input->finding->arena;
    static const char *const if_present[] = {"Content-Disposition", "Content-Location", "Link"};
    const struct value *replay = value_at(input->section, "idempotency.replay");
    const struct value *marker = value_at(input->section, "idempotency.marker");

    if (first->id && second->id && !value_equal(first->id, second->id))
        return finding_unsure(input->finding, "there was no replay to judge: the request ran again");
    if (replay ? !response_is(second->exchange, replay, input->contract)
               : first->exchange->status != second->exchange->status)
        return differ(input, "its status",
                      replay ? outcome_describe(arena, replay)
                             : arena_printf(arena, "%d", first->exchange->status),
                      response_describe(arena, second->exchange, input->contract));
    if (marker && !response_read(second->exchange, marker)) {
        finding_compare(input->finding, location_describe(arena, marker), "nothing");
        return finding_fail(input->finding, "the replay is not marked as one");
    }
    if (compare_header(input, first, second, "Content-Type") < 0 ||
        compare_header(input, first, second, "Location") < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(if_present); i++)
        if (message_header(arena, &second->exchange->response, if_present[i]) &&
            compare_header(input, first, second, if_present[i]) < 0)
            return -1;
    return compare_bodies(input, lasting_part(input, first->exchange), lasting_part(input, second->exchange),
                          "$");
}

static int judge_replays(struct judge_input *input, const struct move *first)
{
    FOR_EVIDENCE (move, input->history)
        if (move_is_named(move, "second") && move->is_admitted && judge_faithful(input, first, move) < 0)
            return -1;
    return 0;
}

static bool are_alike(const struct judge_input *input, const struct move *one, const struct move *other)
{
    return value_equal(lasting_part(input, one->exchange), lasting_part(input, other->exchange));
}

static int judge_withheld(struct judge_input *input, const struct move *first, const struct move *second)
{
    const struct value *id = response_read(second->exchange, value_get(input->section, "id"));

    if (!first->id || !id || !value_equal(first->id, id) || !are_alike(input, first, second))
        return 0;
    finding_cite(input->finding, second->exchange);
    finding_compare(input->finding, "an error", "the first response's body");
    return finding_fail(input->finding, "a refusal held the stored response");
}

/* With one payload, two responses may rightly be alike, down to an id that is a count, padded or not, or is
 * made from the ref. */
static bool has_borrowed_id(const struct move *first, const struct move *second)
{
    enum { SHORTEST_UNIQUE = 12 };

    if (!value_is(first->id, VALUE_STRING) || !second->id || !value_equal(first->id, second->id))
        return false;

    const char *id = first->id->text;

    return strlen(id) >= SHORTEST_UNIQUE && !strstr(id, first->ref) && !strstr(id, "0000");
}

static int judge_own_response(struct judge_input *input, const struct move *first, const struct move *second)
{
    bool shares_ref = move_is_named(second, "twin");

    if (shares_ref && !has_borrowed_id(first, second))
        return 0;

    bool names_first_intent =
        shares_ref || bytes_contain(second->exchange->response.body, bytes_of(first->ref));
    bool is_alike = are_alike(input, first, second);

    if (!second->is_admitted || (!names_first_intent && (!is_alike || !input->finding->lacked_probe)))
        return 0;
    if (!names_first_intent && !first->id)
        return finding_unsure(input->finding,
                              "the two operations respond alike, and there is no effects probe to go by");
    finding_compare(input->finding, "a response of its own, or a refusal", "the first operation's response");
    return finding_fail(input->finding, "the key brought back another operation's response");
}

static int judge_other_query(struct judge_input *input, const struct move *first, const struct move *second)
{
    bool is_marked = response_read(second->exchange, value_at(input->section, "idempotency.marker")) != NULL;
    /* An id that is made from the ref is the same whether or not the request ran. */
    bool has_ids = first->id && second->id &&
                   !(value_is_scalar(second->id) && value_equal(first->id, second->id) &&
                     bytes_contain(value_bytes(second->id), bytes_of(first->ref)));
    const struct move *again = history_find(input->history, "again");

    if (!second->is_admitted || second->status >= 400 ||
        (!is_marked && has_ids && !value_equal(first->id, second->id)))
        return 0;
    /* Ids may count from one in each account. */
    if (!is_marked && again && are_alike(input, first, again) && !are_alike(input, first, second))
        return 0;
    if (!is_marked && !has_ids) {
        if (!are_alike(input, first, second))
            return 0;
        return finding_unsure(input->finding,
                              "the two responses are alike, and have no id or marker that tells a replay");
    }
    finding_cite(input->finding, second->exchange);
    finding_compare(input->finding, "a response of its own, or a refusal", "the first response");
    return finding_fail(input->finding, "a used key with another value in the query was replayed");
}

int judge_same_response(struct judge_input *input)
{
    const struct move *first = history_find(input->history, "first");
    const struct move *second = history_find(input->history, "second");

    if (!second)
        second = history_find(input->history, "twin");
    if (!first || !second)
        return finding_unsure(input->finding, "there are no two responses to compare");
    if (value_is_text(input->rule, "query"))
        return judge_other_query(input, first, second);
    if (value_is_text(input->rule, "withheld"))
        return judge_withheld(input, first, second);
    return value_is_true(input->rule) ? judge_replays(input, first)
                                      : judge_own_response(input, first, second);
}
