#include "next_step.h"

#include "findings.h"

#include <string.h>

struct lead {
    const char *group, *key;
    size_t count;
};

/* What several operations lack is one thing to learn. */
static const char *lacked_key(struct arena *arena, const json_t *check)
{
    const char *key = field_text(check, "missing"), *name = field_text(check, "subject");
    const char *owner = arena_printf(arena, "operations.%s.", name);

    if (!field_is(check, "verdict", "skip") || !*key || json_object_get(check, "turned_off"))
        return NULL;
    return strncmp(key, owner, strlen(owner)) == 0
               ? arena_printf(arena, "operations.NAME.%s", key + strlen(owner))
               : key;
}

static bool is_another_role(const char *key)
{
    static const char *const roles[] = {"operations", "receiver", "sender", "client"};

    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (strcmp(key, roles[i]) == 0)
            return true;
    return false;
}

static struct lead best_lead(json_t *groups, bool takes_roles)
{
    struct lead best = {"", "", 0};
    const json_t *group;
    const char *key;

    json_object_foreach (groups, key, group)
        if (json_array_size(group) > best.count && (takes_roles || !is_another_role(key)))
            best = (struct lead){
                key, json_array_size(group) == 1 ? field_text(json_array_get(group, 0), "missing") : key,
                json_array_size(group)};
    return best;
}

/* What keeps checks that are on from a verdict comes before any that are not on. */
static const char *what_blocks(struct arena *arena, const json_t *result)
{
    size_t behind_control = 0, without_probe = 0, i;
    const json_t *check;

    json_array_foreach (json_object_get(result, "checks"), i, check) {
        behind_control += check_is_of_control(check);
        without_probe += *field_text(check, "probe") != '\0';
    }
    if (behind_control > 0)
        return arena_printf(arena, "get the failed control, an ordinary request, to work; it blocks %s",
                            count_text(arena, (double)behind_control, "check"));
    if (without_probe > 0)
        return arena_printf(arena, "add the probe above to judge %s",
                            count_text(arena, (double)without_probe, "more check"));
    return NULL;
}

const char *next_step_text(struct arena *arena, const json_t *result)
{
    const char *blocker = what_blocks(arena, result);

    if (blocker)
        return blocker;
    json_t *groups = checks_grouped(arena, json_object_get(result, "checks"), lacked_key);
    /* A whole role has the most checks, but the system may not have that role. */
    struct lead first = best_lead(groups, result_judged_nothing(result));

    if (first.count == 0)
        return "";
    const char *text = arena_printf(arena, "add %s to turn on up to %s", first.key,
                                    count_text(arena, (double)first.count, "more check"));

    json_array_clear(json_object_get(groups, first.group));
    struct lead second = best_lead(groups, false);

    if (second.count == 0)
        return text;
    return arena_printf(arena, "%s, or %s for %zu", text, second.key, second.count);
}
