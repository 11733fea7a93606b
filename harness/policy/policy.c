#include "parts.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/suggest.h"
#include "kontrak/data/json.h"
#include "kontrak/engine/catalogue.h"
#include "kontrak/result/field.h"

#include <fnmatch.h>
#include <stdlib.h>

/* How far the signer's clock may be ahead of ours. */
enum { MAX_SKEW_SECONDS = 300 };

/* A glob that only a partner's own check could match would let the partner write that check. */
static int add_required(struct value *ids, struct arena *arena, const struct value *glob,
                        const struct value *checks, struct error *err)
{
    struct suggestion suggestion = {.typed = glob->text};
    bool has_match = false;

    FOR_ITEMS (check, checks) {
        const struct value *id = value_get(check, "id");

        suggestion_offer(&suggestion, id->text);
        if (fnmatch(glob->text, id->text, 0) != 0)
            continue;
        has_match = true;
        if (!value_has_text(ids, id))
            value_append(arena, ids, id);
    }
    if (has_match)
        return 0;
    return error_at(err, glob->place, "require: \"%s\" matches no built-in check, and none of the policy's%s",
                    glob->text, suggestion_hint(arena, &suggestion));
}

/* A result names a schema's file and does not hold it, so a partner could put any schema there. */
static int check_schemas(struct arena *arena, const struct policy *policy, struct error *err)
{
    struct layer_keys keys = layer_pair(arena, policy->layer, policy->layer);

    for (const struct layer_key *key = keys.items; key < keys.items + keys.count; key++) {
        const struct value *schema = layer_schema_in_file(arena, key->set);

        if (schema && key_bears_on_policy(key, policy))
            return error_at(err, schema->place,
                            "a certificate does not show what a schema's file held; in a policy, write this "
                            "schema inline");
    }
    return 0;
}

int policy_load(struct policy *out, struct arena *arena, const char *const *paths, size_t path_count,
                struct error *err)
{
    struct value *required = value_list(arena);
    struct catalogue catalogue;

    *out = (struct policy){.required = required};
    if (layer_load(&out->layer, arena, paths, path_count, err) < 0 ||
        catalogue_load(&catalogue, arena, err) < 0)
        return -1;

    const struct value *own = value_get(out->layer, "checks"), *globs = value_get(out->layer, "require");

    if (value_count(globs) == 0)
        return error_at(err, out->layer->place,
                        "a policy needs \"require\", with the checks that must pass, such as "
                        "require: [idempotency.replay]");
    FOR_ITEMS (check, own)
        value_append(arena, catalogue.checks, check);
    FOR_ITEMS (glob, globs)
        if (add_required(required, arena, glob, catalogue.checks, err) < 0)
            return -1;
    FOR_ITEMS (id, required)
        out->rests_on_all |= check_named(own, id->text) || !check_group_is_known(id->text);
    return check_schemas(arena, out, err);
}

void review_refuse(const struct review *review, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    json_array_append_new(review->causes,
                          json_string_nocheck(arena_vprintf(review->arena, format, arguments)));
    va_end(arguments);
}

/* NULL if the result has none that can be read. */
static const struct value *certified_contract(struct arena *arena, const json_t *result)
{
    const json_t *given = json_object_get(result, "contract");
    const struct value *contract;
    struct error ignored;

    if (!json_is_object(given))
        return NULL;

    char *text = must_have(json_dumps(given, JSON_COMPACT));

    arena_defer(arena, free, text);
    return json_read(&contract, arena, bytes_of(text), &ignored) == 0 ? contract : NULL;
}

void policy_judge(json_t *causes, struct arena *arena, const struct policy *policy, const json_t *result)
{
    struct review review = {.arena = arena,
                            .policy = policy,
                            .result = result,
                            .contract = certified_contract(arena, result),
                            .causes = causes};

    if (!review.contract) {
        review_refuse(&review, "it has no contract to compare with the policy; it needs a run by kontrak "
                               "0.2.0 or later");
        return;
    }
    review.keys = layer_pair(arena, policy->layer, review.contract);
    review_verdicts(&review);
    review_subjects(&review);
    review_keys(&review);
    review_variables(&review);
}

void policy_judge_age(json_t *causes, struct arena *arena, const json_t *result, double max_age, double now)
{
    const struct review review = {.arena = arena, .causes = causes};
    const char *started = field_text(result, "started");
    double began;

    if (!clock_parse_rfc3339(&began, started))
        review_refuse(&review, "it does not say when the run began, which --max-age needs");
    else if (began > now + MAX_SKEW_SECONDS)
        review_refuse(&review, "the run began in the future, at %s, so --max-age cannot hold it", started);
    else if (now - began > max_age)
        review_refuse(&review, "the run began at %s, longer ago than --max-age allows", started);
}
