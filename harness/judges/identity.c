/* identity: how many resources the responses name.
 *   one        the requests of an intent all name the same
 *   unchanged  the same, with nothing of "changed" in "again", and a warning if "changed" was replayed
 *   separate   each intent has its own, unless a probe has said so already; "again" has the first one's
 *   read       `read` names the one that the request made */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/data/template.h"
#include "kontrak/model/idempotency.h"
#include "kontrak/model/ownership.h"
#include "kontrak/model/response.h"
#include "kontrak/model/subject.h"

#include <string.h>

static bool is_resource(const struct move *move)
{
    return move->is_admitted && move->exchange->role == ROLE_REQUEST;
}

static int lacks_id(struct judge_input *input, const struct move *move)
{
    finding_cite(input->finding, move->exchange);
    return finding_unsure(input->finding,
                          "a response has no id at %s, and there is no effects probe to go by",
                          location_describe(input->finding->arena, value_get(input->section, "id")));
}

/* With no id, only a response that the contract sets apart as a replay shows that nothing new was made. */
static bool is_marked_replay(const struct judge_input *input, struct exchange *exchange)
{
    return response_read(exchange, value_at(input->section, "idempotency.marker")) ||
           (response_is(exchange, value_at(input->section, "idempotency.replay"), input->contract) &&
            !response_is(exchange, value_get(input->section, "success"), input->contract));
}

/* Where the last replay names the resource, a success like it that does not is a placeholder. */
static int refuse_placeholder(struct judge_input *input, const struct move *nameless, const struct move *last)
{
    if (!nameless || !last->id || nameless->status != last->status || nameless->exchange->unread ||
        is_marked_replay(input, nameless->exchange))
        return 0;
    finding_cite(input->finding, nameless->exchange);
    finding_compare(input->finding, json_describe(input->finding->arena, last->id), "no id");
    input->finding->fix = "While the first copy is running, let the others wait for its response, or tell "
                          "them that the key is in flight.";
    return finding_fail(input->finding, "a copy was told of a success, but not of the resource");
}

static int judge_intent(struct judge_input *input, const char *ref)
{
    struct arena *arena = input->finding->arena;
    struct value *ids = value_list(arena);
    struct buffer named = buffer_new(arena);
    const struct move *nameless = NULL, *last = NULL;
    size_t responses = 0, unmarked = 0;

    FOR_EVIDENCE (move, input->history) {
        if (!is_resource(move) || strcmp(move->ref, ref) != 0)
            continue;
        responses++;
        last = move;
        unmarked += is_marked_replay(input, move->exchange) ? 0 : 1;
        if (!move->id)
            nameless = move;
        if (!value_is_scalar(move->id) || value_has_text(ids, move->id))
            continue;
        value_append(arena, ids, move->id);
        buffer_printf(&named, "%s%s (exchange %zu)", named.length ? ", " : "", move->id->text,
                      move->exchange->id);
    }
    if (ids->count > 1) {
        finding_compare(input->finding, "1 id", arena_printf(arena, "%zu ids: %s", ids->count, named.data));
        return finding_prove(input->finding, "%zu responses to one request named %zu resources", responses,
                             ids->count);
    }
    if (refuse_placeholder(input, nameless, last) < 0)
        return -1;
    if (!nameless || unmarked < 2)
        return 0;
    /* The engine asks for a probe, unless responses are trusted, and these say nothing. */
    if (input->finding->needs_probe && !section_is_trusted(input->contract, input->section))
        return 0;
    if (input->finding->lacked_probe)
        return lacks_id(input, nameless);
    finding_set(input->finding, VERDICT_PASS, "it took effect once; with no id at %s, ids were not compared",
                location_describe(arena, value_get(input->section, "id")));
    return 0;
}

/* Where duplicates are refused, a second success is a second resource, whatever its id. */
static int require_one_success(struct judge_input *input, const char *ref)
{
    size_t successes = 0, unanswered = 0;

    FOR_EVIDENCE (move, input->history) {
        if (move->role != ROLE_REQUEST || strcmp(move->ref, ref) != 0)
            continue;
        successes += move->is_admitted && move->status < 400;
        unanswered += move->status == 0;
    }
    if (successes == 1 || (successes == 0 && unanswered > 0))
        return 0;
    finding_compare(input->finding, "1 success, and the others refused as duplicates",
                    arena_printf(input->finding->arena, "%zu successes", successes));
    if (successes > 1 && !input->finding->lacked_probe)
        input->finding->fix = "Refuse a duplicate as idempotency.replay says, or take that key out of the "
                              "contract if duplicates are replayed.";
    return finding_fail(input->finding,
                        "%zu copies of one request succeeded, where duplicates are to be refused", successes);
}

static int judge_one(struct judge_input *input)
{
    const struct move *judged = NULL;

    FOR_EVIDENCE (move, input->history) {
        if (!is_resource(move) || (judged && strcmp(judged->ref, move->ref) == 0))
            continue;
        if (judge_intent(input, move->ref) < 0)
            return -1;
        if (operation_refuses_duplicates(input->section) && require_one_success(input, move->ref) < 0)
            return -1;
        judged = move;
    }
    return judged ? 0 : finding_unsure(input->finding, "no request succeeded");
}

/* A member of the payload that only the later response has. A flag may have turned by itself. */
static const struct member *member_gained(const struct value *sent, const struct move *first,
                                          const struct move *later)
{
    const struct member *found = NULL;

    FOR_ITEMS (item, sent)
        if ((found = member_gained(item, first, later)))
            return found;
    FOR_MEMBERS (member, sent) {
        if (!value_is_scalar(member->value))
            found = member_gained(member->value, first, later);
        else if (member->value->type != VALUE_BOOLEAN &&
                 tree_has_member(exchange_json(later->exchange), member) &&
                 !tree_has_member(exchange_json(first->exchange), member) &&
                 !tree_has_member(exchange_fields(first->exchange), member))
            found = member;
        if (found)
            return found;
    }
    return NULL;
}

static int refuse_overwrite(struct judge_input *input, const struct move *changed)
{
    const struct move *first = history_find(input->history, "first");
    const struct move *again = history_find(input->history, "again");
    const struct member *member = NULL;

    if (first && again && again->status < 400)
        member = member_gained(exchange_fields(changed->exchange), first, again);
    if (!member)
        return 0;
    finding_cite(input->finding, again->exchange);
    finding_compare(
        input->finding, "the first response",
        arena_printf(input->finding->arena, "%s as the changed payload gave it", member->key->text));
    input->finding->fix = "Compare the payload with the stored one before anything is written.";
    return finding_fail(input->finding, "a changed payload took the place of the original");
}

static int judge_unchanged(struct judge_input *input)
{
    const struct move *changed = history_find(input->history, "changed");

    if (judge_one(input) < 0 || (changed && refuse_overwrite(input, changed) < 0))
        return -1;
    if (!changed || !changed->is_admitted ||
        response_is(changed->exchange, value_at(input->section, "idempotency.mismatch"), input->contract))
        return 0;
    finding_cite(input->finding, changed->exchange);
    input->finding->is_only_warning = true;
    return finding_fail(input->finding, "a used key with another payload was replayed, and not refused");
}

/* If even a key that nobody else used does not replay, that is for another check to report. */
static int refuse_eviction(struct judge_input *input, const struct move *first)
{
    const struct move *plain = history_find(input->history, "plain");
    const struct move *repeat = history_find(input->history, "repeat");
    const struct move *again = history_find(input->history, "again");
    struct arena *arena = input->finding->arena;

    if (!first->id || !plain || !plain->id || !repeat || !repeat->id || !again || !again->id)
        return 0;
    if (!value_equal(plain->id, repeat->id) || value_equal(first->id, again->id))
        return 0;
    finding_cite(input->finding, again->exchange);
    finding_compare(input->finding, json_describe(arena, first->id), json_describe(arena, again->id));
    return finding_fail(input->finding, "once another tenant had used the key, it no longer replayed");
}

static int judge_separate(struct judge_input *input)
{
    const struct move *first = history_find(input->history, "first");
    const struct move *second = history_find(input->history, "second");

    if (!first || !second)
        return finding_unsure(input->finding, "there are no two responses to compare");
    if (refuse_eviction(input, first) < 0)
        return -1;
    /* A probe that goes by ${id} finds the first one's effect under a borrowed id. */
    if (!input->finding->lacked_probe && !template_mentions(value_get(input->section, "effects"), "id"))
        return 0;
    if (!first->id || !second->id)
        return lacks_id(input, first->id ? second : first);
    if (!value_equal(first->id, second->id))
        return 0;
    finding_compare(
        input->finding, "2 ids",
        arena_printf(input->finding->arena, "%s twice", json_describe(input->finding->arena, first->id)));
    return finding_fail(input->finding, "the second intent got the first one's resource");
}

static int judge_read(struct judge_input *input)
{
    const struct move *made = history_find(input->history, "first");
    const struct move *read = history_find(input->history, "second");
    struct arena *arena = input->finding->arena;

    if (!made || !read)
        return finding_unsure(input->finding, "there are no two responses to compare");
    if (made->id && read->id && !value_has_text(made->id, read->id)) {
        finding_compare(input->finding, json_describe(arena, made->id), json_describe(arena, read->id));
        return finding_fail(input->finding, "read returned another resource");
    }
    struct bytes body = read->exchange->response.body;

    if ((made->id && (read->id || bytes_contain(body, value_bytes(made->id)))) ||
        bytes_contain(body, bytes_of(made->ref)))
        return 0;
    return finding_unsure(input->finding, "read's response holds neither the resource's id nor its ${ref}");
}

int judge_identity(struct judge_input *input)
{
    if (value_is_text(input->rule, "unchanged"))
        return judge_unchanged(input);
    if (value_is_text(input->rule, "separate"))
        return judge_separate(input);
    if (value_is_text(input->rule, "read"))
        return judge_read(input);
    return judge_one(input);
}
