/* Loads a lone layer. A section may lack any key, since a later layer may give it. */
#include "kontrak/contract/layer.h"

#include "kontrak/schema/schema.h"
#include "kontrak/secrets/error_line.h"
#include "load.h"
#include "refusals.h"
#include "rules.h"
#include "shape.h"

#include <string.h>

void layer_add_names(struct arena *arena, struct value *names, const struct value *tree,
                     const struct value *layer)
{
    const struct value *vars = value_get(layer, "vars");
    struct template_parts parts;
    struct error ignored;

    FOR_ITEMS (item, tree)
        layer_add_names(arena, names, item, layer);
    FOR_MEMBERS (member, tree) {
        layer_add_names(arena, names, member->key, layer);
        layer_add_names(arena, names, member->value, layer);
    }
    if (!tree || !tree->is_template || template_split(&parts, arena, tree, &ignored) < 0)
        return;
    for (size_t i = 0; i < parts.count; i++) {
        const char *name = parts.items[i].name;

        if (!name || value_get(names, name))
            continue;
        value_set(arena, names, name, tree);
        layer_add_names(arena, names, value_get(vars, name), layer);
        layer_add_names(arena, names, value_at(vars, name), layer);
    }
}

static bool needs_only_vars(struct arena *arena, const struct value *tree, const struct value *layer)
{
    const struct value *vars = value_get(layer, "vars");
    struct value *names = value_map(arena);

    layer_add_names(arena, names, tree, layer);
    FOR_MEMBERS (name, names) {
        const struct value *value = value_get(vars, name->key->text);

        if (!value)
            value = value_at(vars, name->key->text);
        if (!value || value->type == VALUE_NULL || strncmp(name->key->text, "env.", strlen("env.")) == 0)
            return false;
    }
    return true;
}

static int fill(const struct value **out, struct arena *arena, const struct value *tree,
                const struct value *layer, struct error *err)
{
    *out = NULL;
    if (!needs_only_vars(arena, tree, layer))
        return 0;
    return template_fill(out, arena, tree, &(struct scope){.variables = value_get(layer, "vars")}, err);
}

const struct value *layer_fill(struct arena *arena, const struct value *tree, const struct value *layer)
{
    const struct value *filled;
    struct error ignored;

    return fill(&filled, arena, tree, layer, &ignored) < 0 ? NULL : filled;
}

const struct value *layer_schema_in_file(struct arena *arena, const struct value *tree)
{
    const struct value *found = NULL;

    if (schema_of(tree)) {
        struct schema_library *library = schema_library_new(arena);
        const struct schema *schema;
        struct error ignored;

        if (schema_load(&schema, library, tree, &ignored) < 0)
            return tree;
        return value_count(schema_library_files(arena, library)) > 0 ? tree : NULL;
    }
    FOR_ITEMS (item, tree)
        if ((found = layer_schema_in_file(arena, item)))
            return found;
    FOR_MEMBERS (member, tree)
        if ((found = layer_schema_in_file(arena, member->value)))
            return found;
    return NULL;
}

bool load_is_section(const struct value *shape, const struct value *value)
{
    return value_is(value, VALUE_MAP) && !shape_has(shape, "whole") &&
           shape_is_mapping(shape_choose(shape, value));
}

struct spot {
    const struct value *layer;
    const char *where;
    bool keeps_templates;
};

static bool keeps_templates(const struct value *value, const struct value *shape)
{
    bool is_inline_schema = value_is_text(shape_get(shape, "format"), "schema") && !value_is_scalar(value);

    return shape_get(shape, "late") || shape_get(shape_get(shape, "each"), "late") ||
           shape_has(shape, "append") || is_inline_schema;
}

/* Of the rules, only this one needs nothing from other layers, and it adds `final`. */
static int complete_lifecycle(struct conformer *conformer, struct value *section, const char *where)
{
    struct conformer alone = *conformer;

    if (!value_is(value_get(section, "initial"), VALUE_LIST))
        return 0;
    if (value_is(value_get(section, "final"), VALUE_NULL))
        value_remove(section, "final");
    alone.ruled = &(struct ruled_node){"lifecycle", where, section};
    alone.ruled_count = 1;
    return rules_apply(&alone, NULL);
}

static int conform_part(const struct value **part, struct conformer *conformer, const struct value *shape,
                        struct spot spot);

static int conform_section(const struct value **part, struct conformer *conformer, const struct value *shape,
                           struct spot spot)
{
    struct value *section = value_clone(conformer->arena, *part);

    *part = section;
    for (struct member *member = section->members; member < section->members + section->count; member++) {
        struct spot inner = spot;

        inner.where = where_member(conformer->arena, spot.where, member->key);
        inner.keeps_templates |= value_is_text(member->key, "vars");
        if (conform_part(&member->value, conformer, shape_member(shape, member->key), inner) < 0)
            return -1;
    }
    if (value_is_text(shape_get(shape, "rule"), "lifecycle"))
        return complete_lifecycle(conformer, section, spot.where);
    return 0;
}

static int conform_part(const struct value **part, struct conformer *conformer, const struct value *shape,
                        struct spot spot)
{
    /* Such a file is on the machine that runs the contract. */
    if ((*part)->type == VALUE_NULL || value_is_text(shape_get(shape, "format"), "file"))
        return 0;
    spot.keeps_templates |= keeps_templates(*part, shape);
    if (load_is_section(shape, *part))
        return conform_section(part, conformer, shape_choose(shape, *part), spot);
    if (!spot.keeps_templates && fill(part, conformer->arena, *part, spot.layer, conformer->err) < 0)
        return -1;
    if (!*part) {
        *part = &value_null;
        return 0;
    }
    if (shape_check_keys(conformer->arena, *part, shape, spot.where, conformer->err) < 0)
        return -1;
    return conform_tree(part, conformer, *part, shape, spot.where);
}

static int load(const struct value **out, struct arena *arena, const struct contract_sources *sources,
                struct error *err)
{
    struct conformer conformer = conformer_new(arena, err);
    struct value *layers = value_list(arena), *conformed = value_list(arena);
    const struct value *layer, *preset;

    conformer.is_lenient = true;
    if (shapes_load(err) < 0 || load_files(layers, arena, sources, err) < 0)
        return -1;
    layer = load_merge(arena, NULL, layers);
    if (conform_part(&layer, &conformer, shape_named("contract"), (struct spot){layer, "", false}) < 0 ||
        load_preset(&preset, &conformer, layer) < 0)
        return -1;
    value_append(arena, conformed, layer);
    *out = load_merge(arena, preset, conformed);
    return refusals_check(arena, *out, err);
}

int layer_load(const struct value **out, struct arena *arena, const char *const *paths, size_t path_count,
               struct error *err)
{
    if (load(out, arena, &(struct contract_sources){.paths = paths, .path_count = path_count}, err) == 0)
        return 0;
    error_line_mask(arena, err);
    return -1;
}
