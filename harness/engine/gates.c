#include "gates.h"

#include "kontrak/base/kept.h"
#include "kontrak/base/suggest.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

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

    if (check_globs(plan->arena, checks, value_get(contract, "require"), "require:", err) < 0)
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

static bool selects(const struct value *selector, const char *id, const char *subject)
{
    const char *at = strchr(selector->text, '@');

    /* An id of the user's own may hold an @ too. */
    if (fnmatch(selector->text, id, 0) == 0)
        return true;
    if (!at)
        return false;
    char *glob = must_have(strndup(selector->text, (size_t)(at - selector->text)));
    bool is_match = fnmatch(glob, id, 0) == 0 && fnmatch(at + 1, subject, 0) == 0;

    free(glob);
    return is_match;
}

static bool any_selects(const struct value *selectors, const char *id, const char *subject)
{
    FOR_ITEMS (selector, selectors)
        if (selects(selector, id, subject))
            return true;
    return false;
}

const char *gates_exclusion(const struct plan *plan, const struct value *check, const char *subject)
{
    const struct selection *selection = plan->selection;
    const char *id = check_id(check);

    if (value_get(check, "off"))
        return "it is off under levels";
    if (any_selects(selection->skip, id, subject) ||
        (value_count(selection->only) > 0 && !any_selects(selection->only, id, subject)))
        return "it was not selected";
    if (selection->failed &&
        !json_object_get(selection->failed, arena_printf(plan->arena, "%s@%s", id, subject)))
        return "it was not selected by --failed";
    return NULL;
}

bool job_applies(const struct job *job)
{
    return job->finding.verdict != VERDICT_SKIP || job->is_deselected || job->finding.missing;
}

static bool matches_one_that_applies(const struct plan *plan, const char *glob)
{
    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
        if (job_applies(job) && fnmatch(glob, check_id(job->check), 0) == 0)
            return true;
    return false;
}

const struct value *gates_required_in_full(struct arena *arena, const struct plan *plan)
{
    struct value *globs = value_list(arena);

    FOR_ITEMS (glob, value_get(plan->contract->root, "require"))
        if (!strpbrk(glob->text, "*?[") || !matches_one_that_applies(plan, glob->text))
            value_append(arena, globs, glob);
    return globs;
}

/* The start of the dotted path that leads to `false`, or NULL. */
static const char *false_on_path(struct arena *arena, const struct value *tree, const char *path)
{
    char *copy = arena_strdup(arena, path), *rest = copy;

    while (rest && value_is(tree, VALUE_MAP))
        tree = value_get(tree, strsep(&rest, "."));
    if (!value_is(tree, VALUE_BOOLEAN) || value_is_true(tree))
        return NULL;
    return rest ? arena_copy(arena, path, (size_t)(rest - copy) - 1) : path;
}

const char *gates_key_turned_off(struct arena *arena, const struct plan *plan, const struct job *job)
{
    const struct value *written = plan->contract->written, *operations = value_get(written, "operations");
    const char *key = job->finding.missing, *off;

    if (!key)
        return NULL;
    if ((off = false_on_path(arena, written, key)))
        return off;
    if (*job->subject)
        return false_on_path(arena, value_get(operations, job->subject), key);
    FOR_MEMBERS (operation, operations)
        if (!(off = false_on_path(arena, operation->value, key)))
            return NULL;
    return off;
}

static int check_selector(const struct plan *plan, const struct value *selector, const char *flag,
                          struct error *err)
{
    struct suggestion suggestion = {.typed = selector->text};
    bool names_subject = strchr(selector->text, '@');

    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
        if (selects(selector, check_id(job->check), job->subject))
            return 0;
    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
        const char *id = check_id(job->check);
        size_t length = strlen(id);

        if (!*job->subject && strncmp(selector->text, id, length) == 0 && selector->text[length] == '@')
            return error_set(err, "%s \"%s\" matches no check: %s has no subjects here, so leave out the @",
                             flag, selector->text, id);
        suggestion_offer(&suggestion, names_subject ? job_name(plan->arena, job) : id);
    }
    return error_set(err, "%s \"%s\" matches no check%s", flag, selector->text,
                     suggestion_hint(plan->arena, &suggestion));
}

/* A failure that is silently not run again would look fixed. */
static int check_failed(const struct plan *plan, struct error *err)
{
    json_t *absent = json_kept(plan->arena, json_deep_copy(plan->selection->failed));

    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
        json_object_del(absent, arena_printf(plan->arena, "%s@%s", check_id(job->check), job->subject));
    if (json_object_size(absent) == 0)
        return 0;
    return error_set(err, "--failed names %s, which this contract does not have; give the files of that run",
                     json_string_value(json_object_iter_value(json_object_iter(absent))));
}

int gates_check_selection(const struct plan *plan, struct error *err)
{
    FOR_ITEMS (selector, plan->selection->only)
        if (check_selector(plan, selector, "--only", err) < 0)
            return -1;
    FOR_ITEMS (selector, plan->selection->skip)
        if (check_selector(plan, selector, "--skip", err) < 0)
            return -1;
    return plan->selection->failed ? check_failed(plan, err) : 0;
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
