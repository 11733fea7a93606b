#include "html_index.h"

#include "result.h"

#include <string.h>

const struct rank_words rank_words[RANK_COUNT] = {
    [RANK_FAIL] = {"fail", "failed"}, [RANK_INCONCLUSIVE] = {"inconclusive", "inconclusive"},
    [RANK_WARN] = {"warn", "warned"}, [RANK_WAIVED] = {"waived", "waived"},
    [RANK_PASS] = {"pass", "passed"}, [RANK_SKIP] = {"skip", "skipped"},
};

static enum rank rank_of(const json_t *check_or_result)
{
    const char *verdict = verdict_of(check_or_result);

    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        if (strcmp(rank_words[rank].verdict, verdict) == 0)
            return rank;
    return RANK_INCONCLUSIVE;
}

bool rank_is_finding(enum rank rank)
{
    return rank < RANK_PASS;
}

void ranks_add(struct ranks *sum, const struct ranks *more)
{
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        sum->counts[rank] += more->counts[rank];
}

const char *ranks_text(struct arena *arena, const struct ranks *ranks)
{
    struct buffer out = buffer_new(arena);

    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        if (ranks->counts[rank])
            buffer_printf(&out, "%s%zu %s", out.length ? ", " : "", ranks->counts[rank],
                          rank_words[rank].counted);
    return out.data;
}

const char *ranks_classes(struct arena *arena, const struct ranks *ranks)
{
    struct buffer out = buffer_new(arena);

    buffer_add_string(&out, "sifted");
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        if (ranks->counts[rank])
            buffer_printf(&out, " has-%s", rank_words[rank].verdict);
    return out.data;
}

/* `positions` is an object that serves as a hash table. A new key gets the next position. */
static size_t position_of(json_t *positions, const char *key)
{
    if (!json_object_get(positions, key))
        json_object_set_new_nocheck(positions, key, json_integer((json_int_t)json_object_size(positions)));
    return (size_t)json_integer_value(json_object_get(positions, key));
}

static void index_checks(struct index *index, struct arena *arena)
{
    const json_t *checks = json_object_get(index->result, "checks");

    index->checks = ARENA_ARRAY(arena, struct indexed_check *, json_array_size(checks));
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        for (size_t i = 0; i < json_array_size(checks); i++) {
            if (rank_of(json_array_get(checks, i)) != rank)
                continue;

            struct indexed_check *check = ARENA_NEW(arena, struct indexed_check);

            *check = (struct indexed_check){.json = json_array_get(checks, i), .number = i + 1, .rank = rank};
            index->checks[index->check_count++] = check;
            index->ranks.counts[rank]++;
        }
    }
}

static void cite(struct indexed_check *check, struct indexed_exchange *exchange, struct arena *arena)
{
    if (exchange->last_cited_by == check)
        return;
    exchange->last_cited_by = check;
    if (!exchange->home)
        exchange->home = check;
    ARENA_PUSH(arena, check->evidence, check->evidence_count, exchange);
}

static void index_evidence(const struct index *index, struct arena *arena)
{
    const json_t *all = json_object_get(index->result, "exchanges");
    struct indexed_exchange *exchanges = ARENA_ARRAY(arena, struct indexed_exchange, json_array_size(all));
    json_t *positions = must_have(json_object());

    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *exchange = json_array_get(all, i);
        const char *key = exchange_key(arena, json_object_get(exchange, "id"));

        if (*key && !json_object_get(positions, key))
            exchanges[position_of(positions, key)] =
                (struct indexed_exchange){.json = exchange, .number = i + 1};
    }
    for (size_t i = 0; i < index->check_count; i++) {
        const json_t *ids = json_object_get(index->checks[i]->json, "evidence");

        for (size_t j = 0; j < json_array_size(ids); j++) {
            const char *key = exchange_key(arena, json_array_get(ids, j));

            if (json_object_get(positions, key))
                cite(index->checks[i], &exchanges[position_of(positions, key)], arena);
        }
    }
    json_decref(positions);
}

static void list(struct indexed_item *item, struct family *family, struct arena *arena)
{
    if (family->last_listed_by == item)
        return;
    family->last_listed_by = item;
    if (!family->home)
        family->home = item;
    ARENA_PUSH(arena, item->families, item->count, family);
    ranks_add(&item->ranks, &family->ranks);
}

static void index_items(struct index *index, struct arena *arena)
{
    const json_t *items = json_object_get(index->result, "checklist");
    struct family *families = ARENA_ARRAY(arena, struct family, index->check_count);
    json_t *positions = must_have(json_object());

    for (size_t i = 0; i < index->check_count; i++) {
        struct indexed_check *check = index->checks[i];
        struct family *family = &families[position_of(positions, field_text(check->json, "id"))];

        ARENA_PUSH(arena, family->checks, family->count, check);
        family->ranks.counts[check->rank]++;
    }
    index->item_count = json_array_size(items);
    index->items = ARENA_ARRAY(arena, struct indexed_item, index->item_count);
    for (size_t i = 0; i < index->item_count; i++) {
        const json_t *ids = json_object_get(json_array_get(items, i), "checks");

        index->items[i].json = json_array_get(items, i);
        for (size_t j = 0; j < json_array_size(ids); j++) {
            const char *id = json_string_value(json_array_get(ids, j));

            if (id && json_object_get(positions, id))
                list(&index->items[i], &families[position_of(positions, id)], arena);
        }
    }
    for (size_t i = 0; i < json_object_size(positions); i++)
        if (!families[i].home)
            list(&index->unlisted, &families[i], arena);
    json_decref(positions);
}

const struct index *index_result(struct arena *arena, const json_t *result)
{
    struct index *index = ARENA_NEW(arena, struct index);

    index->result = result;
    index_checks(index, arena);
    index_evidence(index, arena);
    index_items(index, arena);
    return index;
}
