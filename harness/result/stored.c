#include "kontrak/result/stored.h"

#include "kontrak/base/kept.h"
#include "kontrak/data/json.h"
#include "kontrak/result/field.h"
#include "kontrak/result/verdict.h"

#include <string.h>

enum {
    MAX_SIGNAL = 64,
    MAX_NODES = 4000000,
    MAX_DEPTH = 2 * VALUE_MAX_DEPTH, /* a result holds its contract */
    MAX_ENTRIES = 100000,
    MAX_REPEATED_BYTES = 32 << 20
};

int stored_parse(json_t **out, struct arena *arena, const struct source *source, struct error *err)
{
    json_error_t trouble;

    if (json_check_size(source, MAX_NODES, MAX_DEPTH, err) < 0)
        return -1;
    *out = json_loadb(source->text.data, source->text.length, JSON_REJECT_DUPLICATES, &trouble);
    if (!*out)
        return json_error_in_source(source, &trouble, err);
    json_kept(arena, *out);
    return 0;
}

static bool is_whole_number(const json_t *number, json_int_t least, json_int_t most)
{
    return json_is_integer(number) && json_integer_value(number) >= least &&
           json_integer_value(number) <= most;
}

static bool is_check(const json_t *check)
{
    const json_t *evidence = json_object_get(check, "evidence");

    return *field_text(check, "id") && verdict_rank(check) >= 0 && (!evidence || json_is_array(evidence));
}

static bool is_checklist_item(const json_t *item)
{
    return *field_text(item, "id") && json_is_array(json_object_get(item, "checks"));
}

static bool is_exchange_id(const json_t *id)
{
    return is_whole_number(id, 1, 1LL << 40);
}

static bool is_exchange(const json_t *exchange)
{
    return is_exchange_id(json_object_get(exchange, "id"));
}

static bool is_note(const json_t *note)
{
    return json_is_string(note);
}

static bool is_waiver(const json_t *waiver)
{
    return *field_text(waiver, "check");
}

static bool is_left_behind(const json_t *entry)
{
    return *field_text(entry, "operation") && json_is_array(json_object_get(entry, "ids")) &&
           json_is_array(json_object_get(entry, "unidentified"));
}

static bool is_shard_number(const json_t *number)
{
    return is_whole_number(number, 1, MAX_SHARDS);
}

static const struct {
    const char *key, *wants;
    bool (*fits)(const json_t *item);
} lists[] = {
    {"checks", "a check with an id and a known verdict", is_check},
    {"checklist", "an item with an id and its checks", is_checklist_item},
    {"exchanges", "an exchange with an id", is_exchange},
    {"notes", "text", is_note},
    {"waivers", "a waiver of a check", is_waiver},
    {"left_behind", "an operation with its ids and unidentified writes", is_left_behind},
    {"missing_shards", "the number of a shard", is_shard_number},
};

static int check_lists(const json_t *result, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *list = json_object_get(result, lists[i].key), *item;
        size_t at;

        if (list && !json_is_array(list))
            return error_set(err, "%s is not a list", lists[i].key);
        if (json_array_size(list) > MAX_ENTRIES)
            return error_set(err, "%s has more than %d entries", lists[i].key, MAX_ENTRIES);
        json_array_foreach (list, at, item)
            if (!lists[i].fits(item))
                return error_set(err, "%s[%zu] is not %s", lists[i].key, at, lists[i].wants);
    }
    return 0;
}

/* Reports look an exchange up by halving the list. */
static int check_order(const json_t *exchanges, struct error *err)
{
    for (size_t at = 1; at < json_array_size(exchanges); at++)
        if (field_number(json_array_get(exchanges, at), "id") <=
            field_number(json_array_get(exchanges, at - 1), "id"))
            return error_set(err, "exchanges[%zu] is not in the order of ids", at);
    return 0;
}

/* What reports repeat for a check: its text, its id beside each exchange that it cites, and a finding's last
 * exchange. */
static size_t repeated_bytes(const json_t *result, const json_t *check)
{
    const json_t *shown = field_is(check, "verdict", "pass") ? NULL : check_exchange(result, check);

    return json_array_size(json_object_get(check, "evidence")) * strlen(field_text(check, "id")) +
           2 * json_dumpb(check, NULL, 0, JSON_COMPACT) +
           (shown ? json_dumpb(shown, NULL, 0, JSON_COMPACT) : 0);
}

static int check_evidence(const json_t *result, struct error *err)
{
    const json_t *check, *id;
    size_t repeated = 0, at, i;

    if (check_order(json_object_get(result, "exchanges"), err) < 0)
        return -1;
    json_array_foreach (json_object_get(result, "checks"), at, check) {
        json_array_foreach (json_object_get(check, "evidence"), i, id)
            if (!is_exchange_id(id))
                return error_set(err, "checks[%zu].evidence[%zu] is not the id of an exchange", at, i);
        if ((repeated += repeated_bytes(result, check)) > MAX_REPEATED_BYTES)
            return error_set(err, "up to checks[%zu], a report would repeat more than %d MiB of text", at,
                             MAX_REPEATED_BYTES >> 20);
    }
    return 0;
}

/* A share that has lost its mark would pass for the whole. */
static bool leaves_checks_to_shards(const json_t *result)
{
    const json_t *check;
    size_t i;

    json_array_foreach (json_object_get(result, "checks"), i, check)
        if (verdict_is_left_to_shard(check))
            return true;
    return false;
}

/* Only what a verdict or a merge depends on. Reports take any other field as it comes. */
static int check_fields(const json_t *result, struct error *err)
{
    const json_t *shard = json_object_get(result, "shard"), *count = json_object_get(shard, "count");
    const json_t *strict = json_object_get(result, "strict"),
                 *signal = json_object_get(result, "interrupted");

    if (!field_is(result, "verdict", "pass") && !field_is(result, "verdict", "fail") &&
        !field_is(result, "verdict", "inconclusive"))
        return error_set(err, "its verdict is not pass, fail or inconclusive");
    if (!json_object_get(result, "checks"))
        return error_set(err, "it has no checks");
    if (strict && !json_is_boolean(strict))
        return error_set(err, "strict is not true or false");
    if (signal && !is_whole_number(signal, 1, MAX_SIGNAL))
        return error_set(err, "interrupted is not the number of a signal");
    if (shard && !(is_shard_number(count) &&
                   is_whole_number(json_object_get(shard, "index"), 1, json_integer_value(count))))
        return error_set(err, "shard is not an index and a count");
    if (!shard && leaves_checks_to_shards(result))
        return error_set(err, "it leaves checks to other shards, but is no shard");
    return check_lists(result, err) < 0 ? -1 : check_evidence(result, err);
}

int stored_result(json_t **out, struct arena *arena, const struct source *source, struct error *err)
{
    struct error damage;

    if (stored_parse(out, arena, source, err) < 0)
        return -1;
    const json_t *version = json_object_get(*out, "kontrak");

    if (!json_is_integer(version))
        return error_set(err, "%s is not a kontrak result, such as --report FILE.json writes", source->path);
    if (json_integer_value(version) != 1)
        return error_set(err, "%s has version %lld of the result format, and this kontrak reads version 1",
                         source->path, json_integer_value(version));
    if (check_fields(*out, &damage) < 0)
        return error_set(err, "%s is damaged: %s", source->path, damage.cause);

    json_t *claim = json_pack("{sO}", "verdict", json_object_get(*out, "verdict"));

    verdicts_conclude(*out);
    if (verdict_rank(claim) > verdict_rank(*out))
        json_object_update(*out, claim);
    json_decref(claim);
    return 0;
}
