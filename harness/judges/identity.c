/* identity: how many resources the responses name.
 *   one        the requests of an intent all name the same
 *   separate   each intent has its own; a probe, where there is one, has already said so
 *   read       `read` names the one that the request made
 *   hidden     no response labelled "foreign" shows what the owner's, labelled "own", does */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/data/template.h"
#include "kontrak/model/response.h"

#include <string.h>

static bool is_resource(const struct entry *entry)
{
    return entry->is_admitted && entry->exchange->role == ROLE_REQUEST;
}

static int lacks_id(struct judge_input *input, const struct entry *entry)
{
    finding_cite(input->finding, entry->exchange);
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

static int judge_intent(struct judge_input *input, const char *ref)
{
    struct arena *arena = input->finding->arena;
    struct value *ids = value_list(arena);
    struct buffer named = buffer_new(arena);
    const struct entry *nameless = NULL;
    size_t responses = 0, unmarked = 0;

    FOR_ENTRIES (entry, input->recording) {
        if (!is_resource(entry) || strcmp(entry->ref, ref) != 0)
            continue;
        responses++;
        unmarked += is_marked_replay(input, entry->exchange) ? 0 : 1;
        nameless = entry->id ? nameless : entry;
        if (!entry->id || !value_is_scalar(entry->id) || value_has_text(ids, entry->id))
            continue;
        value_append(arena, ids, entry->id);
        buffer_printf(&named, "%s%s (exchange %zu)", named.length ? ", " : "", entry->id->text,
                      entry->exchange->id);
    }
    if (ids->count > 1) {
        finding_compare(input->finding, "1 id", arena_printf(arena, "%zu ids: %s", ids->count, named.data));
        return finding_fail(input->finding, "%zu answers to one request named %zu resources", responses,
                            ids->count);
    }
    if (!nameless || unmarked < 2)
        return 0;
    if (input->finding->lacked_probe)
        return lacks_id(input, nameless);
    finding_set(input->finding, VERDICT_PASS, "it took effect once; with no id at %s, ids were not compared",
                location_describe(arena, value_get(input->section, "id")));
    return 0;
}

static int judge_one(struct judge_input *input)
{
    const struct entry *judged = NULL;

    FOR_ENTRIES (entry, input->recording) {
        if (!is_resource(entry) || (judged && strcmp(judged->ref, entry->ref) == 0))
            continue;
        if (judge_intent(input, entry->ref) < 0)
            return -1;
        judged = entry;
    }
    return judged ? 0 : finding_unsure(input->finding, "no request succeeded");
}

static int judge_separate(struct judge_input *input)
{
    const struct entry *first = recording_find(input->recording, "first");
    const struct entry *second = recording_find(input->recording, "second");

    if (!first || !second)
        return finding_unsure(input->finding, "there are no two responses to compare");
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
    const struct entry *made = recording_find(input->recording, "first");
    const struct entry *read = recording_find(input->recording, "second");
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

/* Tenants may count their ids apart, so the intent's `ref` decides wherever the owner is shown it. */
static int judge_hidden(struct judge_input *input)
{
    const struct entry *made = recording_find(input->recording, "first");
    const struct entry *own = recording_find(input->recording, "own");

    if (!made || !own || !recording_find(input->recording, "foreign"))
        return finding_unsure(input->finding, "there are no two responses to compare");
    bool goes_by_ref = bytes_contain(own->exchange->response.body, bytes_of(made->ref));

    FOR_ENTRIES (entry, input->recording) {
        struct bytes body = entry->exchange->response.body;
        bool is_alike = entry->is_admitted && (bytes_equal(body, own->exchange->response.body) ||
                                               (made->id && value_has_text(entry->id, made->id)));

        if (!entry_is_named(entry, "foreign") ||
            !(goes_by_ref ? bytes_contain(body, bytes_of(made->ref)) : is_alike))
            continue;
        finding_cite(input->finding, entry->exchange);
        finding_compare(
            input->finding, "a refusal",
            arena_printf(input->finding->arena, "%d, with the resource", entry->exchange->status));
        return finding_fail(input->finding, "another tenant read the resource");
    }
    return 0;
}

int judge_identity(struct judge_input *input)
{
    if (value_is_text(input->rule, "hidden"))
        return judge_hidden(input);
    if (value_is_text(input->rule, "separate"))
        return judge_separate(input);
    return value_is_text(input->rule, "read") ? judge_read(input) : judge_one(input);
}
