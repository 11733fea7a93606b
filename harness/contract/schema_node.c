#include "schema_node.h"

#include "kontrak/schema/schema.h"

/* A search compiles an invariant's steps for every history, and the library never forgets what it loads. */
struct step_schemas {
    struct arena *arena;
    struct value *loaded;
};

struct step_schemas *step_schemas_new(struct arena *arena)
{
    struct step_schemas *schemas = ARENA_NEW(arena, struct step_schemas);

    *schemas = (struct step_schemas){arena, value_list(arena)};
    return schemas;
}

static struct value *as_literal(struct arena *arena, const struct value *tree)
{
    struct value *copy = value_clone(arena, tree);

    copy->is_template = false;
    for (size_t i = 0; copy->type == VALUE_LIST && i < copy->count; i++)
        copy->items[i] = as_literal(arena, copy->items[i]);
    for (size_t i = 0; copy->type == VALUE_MAP && i < copy->count; i++)
        copy->members[i] = (struct member){as_literal(arena, copy->members[i].key),
                                           as_literal(arena, copy->members[i].value)};
    value_index(arena, copy);
    return copy;
}

static int load_once(const struct value **out, struct conformer *conformer, const struct value *written)
{
    struct step_schemas *kept = conformer->step_schemas;

    FOR_ITEMS (each, kept->loaded) {
        *out = each;
        if (each->place.source == written->place.source && each->place.line == written->place.line &&
            value_equal(each, written))
            return 0;
    }

    struct value *node = as_literal(kept->arena, value_copy(kept->arena, written));

    *out = node;
    if (schema_load(&node->schema, conformer->schemas, node, conformer->err) < 0)
        return -1;
    value_append(kept->arena, kept->loaded, node);
    return 0;
}

int schema_node_conform(const struct value **out, struct conformer *conformer, const struct value *written)
{
    /* The name of a file may come from a variable. */
    if (written->is_template &&
        template_fill(&written, conformer->arena, written, &conformer->variables, conformer->err) < 0)
        return -1;
    if (allowance_spend_tree(conformer->variables.allowance, written, 0, written->place, conformer->err) < 0)
        return -1;
    if (conformer->step_schemas)
        return load_once(out, conformer, written);

    struct value *node = as_literal(conformer->arena, written);

    *out = node;
    return schema_load(&node->schema, conformer->schemas, node, conformer->err);
}
