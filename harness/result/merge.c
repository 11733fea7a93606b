#include "kontrak/result/merge.h"

#include "kontrak/base/clock.h"
#include "kontrak/result/baseline.h"
#include "kontrak/result/field.h"
#include "kontrak/result/notes.h"
#include "kontrak/result/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* 0 for a result that is no shard. */
static json_int_t shard_field(const json_t *result, const char *key)
{
    return json_integer_value(json_object_get(json_object_get(result, "shard"), key));
}

static bool agree(const json_t *a, const json_t *b, const char *key)
{
    return field_is(a, key, field_text(b, key));
}

static int check_pair(const struct named_result *a, const struct named_result *b, struct error *err)
{
    json_int_t index = shard_field(a->result, "index");

    if (!agree(a->result, b->result, "version"))
        return error_set(err, "%s and %s come from different versions of kontrak", a->name, b->name);
    if (!agree(a->result, b->result, "contract_digest") || !agree(a->result, b->result, "name"))
        return error_set(err, "%s and %s are results of different contracts", a->name, b->name);
    if (shard_field(a->result, "count") != shard_field(b->result, "count"))
        return error_set(err, "%s and %s are not shards of one split: their --shard I/N differ in N", a->name,
                         b->name);
    if (index > 0 && index == shard_field(b->result, "index"))
        return error_set(err, "%s and %s are both shard %lld", a->name, b->name, index);
    return 0;
}

static json_t *list_in(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static bool is_new(json_t *seen, const json_t *item)
{
    char *text = must_have(json_dumps(item, JSON_ENCODE_ANY));
    bool was_seen = json_object_get(seen, text);

    json_object_set_new(seen, text, json_null());
    free(text);
    return !was_seen;
}

static void add_new_items(json_t *into, const json_t *part, const char *key)
{
    json_t *seen = json_object(), *item;
    size_t i;

    json_array_foreach (json_object_get(into, key), i, item)
        is_new(seen, item);
    json_array_foreach (json_object_get(part, key), i, item)
        if (is_new(seen, item))
            json_array_append(list_in(into, key), item);
    json_decref(seen);
}

/* Ids are not compared: each shard may have had a target of its own. */
static void add_left_behind(json_t *into, const json_t *part)
{
    json_t *by_operation = json_object(), *entry;
    size_t i;

    json_array_foreach (json_object_get(into, "left_behind"), i, entry)
        json_object_set(by_operation, field_text(entry, "operation"), entry);
    json_array_foreach (json_object_get(part, "left_behind"), i, entry) {
        json_t *known = json_object_get(by_operation, field_text(entry, "operation"));

        if (!known) {
            json_array_append(list_in(into, "left_behind"), entry);
            continue;
        }
        json_array_extend(list_in(known, "ids"), json_object_get(entry, "ids"));
        json_array_extend(list_in(known, "unidentified"), json_object_get(entry, "unidentified"));
    }
    json_decref(by_operation);
}

static void shift(json_t *number, json_int_t offset)
{
    json_integer_set(number, json_integer_value(number) + offset);
}

/* Each run numbers its exchanges from 1. */
static void add_exchanges(json_t *into, const json_t *part)
{
    json_int_t offset = 0;
    json_t *each, *id;
    size_t i, j;

    json_array_foreach (json_object_get(into, "exchanges"), i, each)
        if (json_integer_value(json_object_get(each, "id")) > offset)
            offset = json_integer_value(json_object_get(each, "id"));
    json_array_foreach (json_object_get(part, "checks"), i, each)
        json_array_foreach (json_object_get(each, "evidence"), j, id)
            shift(id, offset);
    json_array_foreach (json_object_get(part, "exchanges"), i, each) {
        shift(json_object_get(each, "id"), offset);
        json_array_append(list_in(into, "exchanges"), each);
    }
}

/* Of skips, one that has a cause is the word of the shard that had the check. One that was left to a shard
 * stands if that shard says nothing more. */
static int weight(const json_t *check)
{
    if (field_is(check, "reason", "deselected") && field_is(check, "verdict", "skip"))
        return json_object_get(check, "shard") ? -1 : -2;
    return verdict_rank(check);
}

/* Each shard's watcher sees other cases, and a baseline must meet them all. */
static void add_cases(json_t *into, const char *key, const json_t *others)
{
    json_t *seen = json_object(), *each;
    size_t i;

    json_array_foreach (json_object_get(into, key), i, each)
        json_object_set(seen, field_text(each, "case"), each);
    json_array_foreach (others, i, each) {
        json_t *known = json_object_get(seen, field_text(each, "case"));

        if (known)
            add_new_items(known, each, "symptoms");
        else
            json_array_append(list_in(into, key), each);
    }
    json_decref(seen);
}

static void add_findings(json_t *into, const json_t *other)
{
    add_cases(into, "findings", json_object_get(other, "findings"));
    add_cases(into, "unjudged", json_object_get(other, "unjudged"));
    add_new_items(into, other, "chance_cases");
    if (!verdict_is_broken(into) || !field_is(other, "verdict", "inconclusive"))
        return;
    json_t *doubt = json_pack("[{ss ss}]", "case", "in another run", "message", field_text(other, "message"));

    add_cases(into, "unjudged", doubt);
    json_decref(doubt);
}

static json_int_t add_figure(json_t *into, const json_t *other, const char *key)
{
    json_int_t sum = llround(field_number(into, key) + field_number(other, key));

    json_object_set_new(into, key, json_integer(sum));
    return sum;
}

/* Shards play different histories, but may cover the same pairs of moves. */
static void add_search(json_t *into, const json_t *other)
{
    json_t *search = json_object_get(into, "search"), *more = json_object_get(other, "search");

    if (!search || !more)
        return;
    json_int_t histories = add_figure(search, more, "histories"),
               unjudged = add_figure(search, more, "unjudged");

    if (field_number(more, "pairs") > field_number(search, "pairs"))
        json_object_set(search, "pairs", json_object_get(more, "pairs"));
    if (!field_is(into, "verdict", "pass"))
        return;
    /* A clause after the count says what the rule left out. */
    const char *message = field_text(into, "message"), *clause = message + strcspn(message, ",;");
    char doubt[64] = "";

    if (unjudged > 0)
        snprintf(doubt, sizeof doubt, "; %lld more could not be judged", unjudged);
    json_object_set_new(
        into, "message",
        json_sprintf("it held in %lld histories%.*s%s", histories, (int)strcspn(clause, ";"), clause, doubt));
}

/* `worst` has a check for each id and subject. */
static void add_checks(json_t *worst, const json_t *part)
{
    struct arena *arena = arena_new();
    json_t *check;
    size_t i;

    json_array_foreach (json_object_get(part, "checks"), i, check) {
        const char *key = check_key(arena, check);
        json_t *known = json_object_get(worst, key);

        if (known && weight(check) <= weight(known)) {
            add_findings(known, check);
            add_search(known, check);
        } else {
            add_findings(check, known);
            add_search(check, known);
            json_object_set(worst, key, check);
        }
    }
    arena_free(arena);
}

/* An exchange's times count from when its run began. */
static void postpone(const json_t *result, double seconds)
{
    static const char *const keys[] = {"started_ms", "sent_ms", "finished_ms"};
    json_t *exchange;
    size_t i;

    json_array_foreach (json_object_get(result, "exchanges"), i, exchange)
        for (size_t key = 0; key < COUNT_OF(keys) && seconds > 0; key++)
            if (json_object_get(exchange, keys[key]))
                json_object_set_new(exchange, keys[key],
                                    json_real(field_number(exchange, keys[key]) + seconds * 1000));
}

static void add_facts(json_t *into, const json_t *part)
{
    double began, other;
    json_t *waiver;
    size_t i;

    if (clock_parse_rfc3339(&began, field_text(into, "started")) &&
        clock_parse_rfc3339(&other, field_text(part, "started"))) {
        double ended = fmax(began * 1000 + field_number(into, "duration_ms"),
                            other * 1000 + field_number(part, "duration_ms"));

        postpone(other < began ? into : part, fabs(other - began));
        json_object_set_new(into, "duration_ms", json_integer(llround(ended - fmin(began, other) * 1000)));
        json_object_set(into, "started", json_object_get(other < began ? part : into, "started"));
    }
    add_figure(into, part, "requests");
    if (json_is_true(json_object_get(part, "strict")))
        json_object_set_new(into, "strict", json_true());
    if (json_object_get(part, "interrupted"))
        json_object_set(into, "interrupted", json_object_get(part, "interrupted"));
    json_array_foreach (json_object_get(part, "waivers"), i, waiver)
        if (field_is(json_array_get(json_object_get(into, "waivers"), i), "status", "unused"))
            json_array_set(json_object_get(into, "waivers"), i, waiver);
    add_new_items(into, part, "notes");
    add_new_items(into, part, "missing_shards");
    add_left_behind(into, part);
}

static void name_missing_shards(json_t *merged, const struct named_result *parts, size_t count)
{
    for (json_int_t index = 1; index <= shard_field(parts[0].result, "count"); index++) {
        size_t at = 0;

        while (at < count && shard_field(parts[at].result, "index") != index)
            at++;
        if (at == count)
            json_array_append_new(list_in(merged, "missing_shards"), json_integer(index));
    }
}

static void settle_checks(json_t *merged, json_t *worst)
{
    json_t *checks = json_array(), *check;
    const char *key;

    json_object_foreach (worst, key, check) {
        if (verdict_is_left_to_shard(check)) {
            json_object_set_new(check, "verdict", json_string("inconclusive"));
            json_object_set_new(
                check, "message",
                json_sprintf("it was left to shard %.0f, and there is no verdict from that shard",
                             field_number(check, "shard")));
            json_object_del(check, "reason");
        }
        json_array_append(checks, check);
    }
    json_object_set_new(merged, "checks", checks);
}

/* A watcher's verdict in one shard may have given way to another's. */
static void drop_uncited_exchanges(json_t *merged)
{
    json_t *cited = json_object(), *kept = json_array(), *each, *id;
    size_t i, j;

    json_array_foreach (json_object_get(merged, "checks"), i, each)
        json_array_foreach (json_object_get(each, "evidence"), j, id)
            is_new(cited, id);
    json_array_foreach (json_object_get(merged, "exchanges"), i, each)
        if (!is_new(cited, json_object_get(each, "id")))
            json_array_append(kept, each);
    json_object_set_new(merged, "exchanges", kept);
    json_decref(cited);
}

/* A new reference to the baseline that every part was held to, or NULL. */
static json_t *shared_baseline(const struct named_result *parts, size_t count)
{
    json_t *baseline = json_object_get(parts[0].result, "baseline");

    for (size_t i = 0; i < count; i++)
        if (!json_equal(json_object_get(baseline, "accepted"),
                        json_object_get(json_object_get(parts[i].result, "baseline"), "accepted")))
            return NULL;
    return json_incref(baseline);
}

static json_t *merge(const struct named_result *parts, size_t count)
{
    json_t *baseline = shared_baseline(parts, count);

    for (size_t i = 0; i < count; i++) {
        notes_drop_derived(parts[i].result);
        baseline_lift(parts[i].result);
    }
    json_t *worst = json_object(), *merged = json_copy(parts[0].result);

    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            add_facts(merged, parts[i].result);
            add_exchanges(merged, parts[i].result);
        }
        add_checks(worst, parts[i].result);
    }
    json_object_del(merged, "shard");
    name_missing_shards(merged, parts, count);
    settle_checks(merged, worst);
    drop_uncited_exchanges(merged);
    notes_derive(merged);
    verdicts_conclude(merged);
    if (baseline)
        baseline_apply(merged, baseline);
    json_decref(baseline);
    /* As in a lone result, a failure that a file claims stands though its checks no longer show it. */
    for (size_t i = 0; i < count; i++)
        if (field_is(parts[i].result, "verdict", "fail"))
            json_object_set_new(merged, "verdict", json_string("fail"));
    json_decref(worst);
    return merged;
}

int results_merge(json_t **out, const struct named_result *parts, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (check_pair(&parts[j], &parts[i], err) < 0)
                return -1;
    *out = count == 1 && !json_object_get(parts[0].result, "shard") ? json_incref(parts[0].result)
                                                                    : merge(parts, count);
    return 0;
}
