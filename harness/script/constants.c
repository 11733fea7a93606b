#include "parts.h"

#include <string.h>

const struct value *constants_of_script(const struct compiler *compiler, const struct script *script)
{
    struct arena *arena = compiler->arena;
    const struct value *root = compiler->contract->root;
    const struct value *sequence = value_at(root, "receiver.sequence");
    struct subject subject = script->subject;
    struct value *constants = value_map(arena);

    if (!script->is_built_in)
        return constants;
    value_set(arena, constants, "contract", root);
    value_set(arena, constants, "subject", subject.section ? subject.section : &value_null);
    value_set(arena, constants, "operation", value_string(arena, subject.name ? subject.name : "subject"));
    if (sequence) {
        value_set(arena, constants, "first_state", sequence->items[0]);
        value_set(arena, constants, "last_state", sequence->items[sequence->count - 1]);
    }
    return constants;
}

const struct value *constants_of_case(const struct case_source *source, const struct value *the_case)
{
    /* In a check with no cases, `case` is a name like any other. */
    if (!value_get(source->check, "cases"))
        return source->script->constants;

    struct value *constants = value_clone(source->compiler->arena, source->script->constants);

    value_set(source->compiler->arena, constants, "case", the_case);
    return constants;
}

/* Whether a template names the whole case, that key of it, or a part of that. */
static bool uses_key(const struct value *tree, const char *name)
{
    FOR_ITEMS (item, tree)
        if (uses_key(item, name))
            return true;
    FOR_MEMBERS (member, tree)
        if (uses_key(member->key, name) || uses_key(member->value, name))
            return true;
    if (!tree || !tree->is_template)
        return false;
    for (const char *at = tree->text; (at = strstr(at, name)); at++)
        if (at[strlen(name)] == '}' || at[strlen(name)] == '.')
            return true;
    return strstr(tree->text, "${case}") != NULL;
}

void constants_refuse_unused(struct case_source *source, const struct value *the_case)
{
    FOR_MEMBERS (member, the_case) {
        const char *name = arena_printf(source->compiler->arena, "${case.%s", member->key->text);

        if (value_is_text(member->key, "title")) {
            if (!value_is_scalar(member->value))
                case_refuse(source, member->value->place, "a case's title must be text");
        } else if (!uses_key(value_get(source->check, "steps"), name) &&
                   !uses_key(value_get(source->check, "finally"), name)) {
            case_refuse(source, member->key->place, "no step uses %s}", name);
        }
    }
}

static const struct value *constant_for(struct arena *arena, const struct value *string,
                                        const struct value *constants)
{
    size_t length = string->count;

    if (length < 4 || strncmp(string->text, "${", 2) != 0 || strcspn(string->text, "}") != length - 1)
        return string;

    const struct value *found = value_at(constants, arena_copy(arena, string->text + 2, length - 3));

    if (!found)
        return string;
    if (found->place.source)
        return found;

    struct value *placed = value_clone(arena, found);

    placed->place = string->place;
    return placed;
}

/* A constant may itself hold templates for the run, so it is put in as it is. */
const struct value *constants_fill(struct arena *arena, const struct value *tree,
                                   const struct value *constants)
{
    if (value_count(constants) == 0 || !template_is_in(tree))
        return tree;
    if (value_is_scalar(tree))
        return constant_for(arena, tree, constants);

    struct value *filled = value_clone(arena, tree);

    for (size_t i = 0; tree->type == VALUE_LIST && i < tree->count; i++)
        filled->items[i] = constants_fill(arena, tree->items[i], constants);
    for (size_t i = 0; tree->type == VALUE_MAP && i < tree->count; i++)
        filled->members[i].value = constants_fill(arena, tree->members[i].value, constants);
    return filled;
}
