#include "schema_node.h"

#include "kontrak/schema/schema.h"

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

int schema_node_conform(const struct value **out, struct conformer *conformer, const struct value *written)
{
    /* The name of a file may come from a variable. */
    if (written->is_template &&
        template_fill(&written, conformer->arena, written, &conformer->variables, conformer->err) < 0)
        return -1;
    if (allowance_spend_tree(conformer->variables.allowance, written, 0, written->place, conformer->err) < 0)
        return -1;

    struct value *node = as_literal(conformer->arena, written);

    *out = node;
    return schema_load(&node->schema, conformer->schemas, node, conformer->err);
}
