#include "gates.h"

#include "kontrak/base/suggest.h"

#include <fnmatch.h>

bool globs_match(const struct value *globs, const char *id)
{
    FOR_ITEMS (glob, globs)
        if (fnmatch(glob->text, id, 0) == 0)
            return true;
    return false;
}

static int check_glob(struct arena *arena, const struct value *checks, const struct value *glob,
                      const char *owner, struct error *err)
{
    struct suggestion suggestion = {.typed = glob->text};

    FOR_ITEMS (check, checks) {
        if (fnmatch(glob->text, check_id(check), 0) == 0)
            return 0;
        suggestion_offer(&suggestion, check_id(check));
    }
    return error_at(err, glob->place, "%s \"%s\" matches no check%s", owner, glob->text,
                    suggestion_hint(arena, &suggestion));
}

static int check_globs(struct arena *arena, const struct value *checks, const struct value *globs,
                       const char *owner, struct error *err)
{
    FOR_ITEMS (glob, globs)
        if (check_glob(arena, checks, glob, owner, err) < 0)
            return -1;
    return 0;
}

/* The check's own id goes before any glob, and a later glob before an earlier one. */
static const struct value *level_for(const struct value *levels, const char *id)
{
    const struct value *own = value_get(levels, id), *level = NULL;

    if (own)
        return own;
    FOR_MEMBERS (given, levels)
        if (fnmatch(given->key->text, id, 0) == 0)
            level = given->value;
    return level;
}

int gates_apply(struct value *checks, const struct plan *plan, struct error *err)
{
    const struct value *contract = plan->contract->root, *levels = value_get(contract, "levels");

    if (check_globs(plan->arena, checks, plan->selection->only, "--only", err) < 0 ||
        check_globs(plan->arena, checks, plan->selection->skip, "--skip", err) < 0 ||
        check_globs(plan->arena, checks, value_get(contract, "require"), "require:", err) < 0)
        return -1;
    FOR_MEMBERS (given, levels)
        if (check_glob(plan->arena, checks, given->key, "levels:", err) < 0)
            return -1;
    for (size_t i = 0; i < checks->count; i++) {
        const struct value *level = level_for(levels, check_id(checks->items[i]));

        if (!level)
            continue;
        struct value *check = value_clone(plan->arena, checks->items[i]);

        value_set(plan->arena, check, value_is_text(level, "off") ? "off" : "level", level);
        checks->items[i] = check;
    }
    return 0;
}

const char *gates_exclusion(const struct plan *plan, const struct value *check)
{
    const struct selection *selection = plan->selection;

    if (value_get(check, "off"))
        return "it is off under levels";
    if (globs_match(selection->skip, check_id(check)) ||
        (value_count(selection->only) > 0 && !globs_match(selection->only, check_id(check))))
        return "it was not selected";
    return NULL;
}

void gates_take_shard(struct plan *plan)
{
    size_t count = plan->selection->shard_count, dealt = 0;

    for (struct job *job = plan->jobs; job < plan->jobs + plan->job_count && count > 0; job++) {
        if (job->is_done || value_get(job->check, "watch"))
            continue;
        size_t shard = job->is_alone || job->turn > 0 ? count : dealt++ % count + 1;

        if (shard == plan->selection->shard_index)
            continue;
        job->left_to_shard = shard;
        job->is_done = job->is_deselected = true;
        job->part_count = 0;
        finding_set(&job->finding, VERDICT_SKIP, "it runs in shard %zu", shard);
    }
}
