#include "conform.h"

#include "kontrak/contract/template_scope.h"
#include "scalar.h"
#include "schema_node.h"
#include "shape.h"

/* Later stages compare the entries of a section with one another. */
enum { MAX_ENTRIES = 5000 };

/* What a node takes over from those around it. */
struct spot {
    const char *where;
    const struct template_scope *scope;
    bool is_late;
    bool is_whole; /* no layer merges here, so a null is a value, unless its key `keeps_null` */
};

static int conform(const struct value **out, struct conformer *conformer, const struct value *value,
                   const struct value *shape, struct spot spot);

static const char *name_of(struct spot spot)
{
    return *spot.where ? spot.where : "a contract";
}

static int check_names(bool *needs_run, struct conformer *conformer, const struct value *tree,
                       struct spot spot)
{
    *needs_run = conformer->is_lenient;
    if (conformer->is_lenient)
        return 0;

    struct arena *scratch = arena_new();
    int rc = template_scope_check(needs_run, scratch, tree, spot.is_late ? spot.scope : NULL,
                                  &conformer->variables, conformer->err);

    arena_free(scratch);
    return rc;
}

static int conform_anything(const struct value **out, struct conformer *conformer, const struct value *tree,
                            struct spot spot)
{
    bool needs_run;

    *out = tree;
    if (allowance_spend_tree(conformer->variables.allowance, tree, 0, tree->place, conformer->err) < 0 ||
        check_names(&needs_run, conformer, tree, spot) < 0)
        return -1;
    if (spot.is_late || needs_run)
        return 0;
    return template_fill(out, conformer->arena, tree, &conformer->variables, conformer->err);
}

/* Checks a template that only the run can fill in: each name becomes harmless text. */
static int check_outline(struct conformer *conformer, const struct value *string, const struct value *shape,
                         struct spot spot)
{
    struct buffer text = buffer_new(conformer->arena);
    struct template_parts parts;
    const struct value *unused;
    bool is_path = shape_base(shape) == shape_named("path");

    if (!shape_admits(shape, string))
        return error_at(conformer->err, string->place, "%s must be %s", spot.where,
                        shape_wants(conformer->arena, shape));
    if (template_split(&parts, conformer->arena, string, conformer->err) < 0)
        return -1;
    if (shape_has(shape, "fixed") || shape_get(shape, "format") || !shape_get(shape, "pattern"))
        return 0;
    for (size_t i = 0; i < parts.count; i++) {
        struct bytes piece =
            parts.items[i].name ? bytes_of(i == 0 && is_path ? "/" : "a") : parts.items[i].literal;

        buffer_add(&text, piece.data, piece.length);
    }

    struct value *outline = value_from_bytes(conformer->arena, buffer_bytes(&text));

    outline->place = string->place;
    return scalar_conform(&unused, conformer->arena, outline, shape, spot.where, conformer->err);
}

static int conform_template(const struct value **out, struct conformer *conformer, const struct value *string,
                            const struct value *shape, struct spot spot)
{
    const struct value *chosen = shape_choose(shape, string), *filled;
    bool needs_run;

    *out = string;
    if (check_names(&needs_run, conformer, string, spot) < 0)
        return -1;
    if (needs_run)
        return conformer->is_lenient ? 0 : check_outline(conformer, string, chosen, spot);
    if (template_fill(&filled, conformer->arena, string, &conformer->variables, conformer->err) < 0 ||
        shape_check_keys(conformer->arena, filled, shape, spot.where, conformer->err) < 0 ||
        conform(&filled, conformer, filled, shape, spot) < 0)
        return -1;
    /* Late text keeps its template: the run escapes each value, and an identity may have other vars. */
    if (!spot.is_late || !value_is_scalar(filled) || shape_has(chosen, "fixed"))
        *out = filled;
    return 0;
}

static int conform_items(struct value *list, struct conformer *conformer, const struct value *shape,
                         struct spot spot)
{
    struct spot inner = spot;

    inner.is_whole = true;
    for (size_t i = 0; i < list->count; i++) {
        inner.where = where_item(conformer->arena, spot.where, i);
        if (conform(&list->items[i], conformer, list->items[i], shape_get(shape, "list"), inner) < 0)
            return -1;
        if (shape_has(shape, "in_order"))
            inner.scope =
                template_scope_with_keys(conformer->arena, inner.scope, value_get(list->items[i], "capture"));
    }
    return 0;
}

/* A neighbour is a list of steps that capture, a receiver's states or its operation, or itself a mapping of
 * variables. */
static const struct template_scope *see_neighbour(const struct conformer *conformer,
                                                  const struct template_scope *scope, const struct value *map,
                                                  const struct value *key)
{
    const struct value *neighbour = value_get(map, key->text);
    struct arena *arena = conformer->arena;

    FOR_ITEMS (step, neighbour)
        scope = template_scope_with_keys(arena, scope, value_get(step, "capture"));
    if (value_is_text(key, "operation"))
        return template_scope_with_section(arena, scope,
                                           value_get_bytes(conformer->operations, value_bytes(neighbour)));
    if (!value_is_text(key, "states"))
        return template_scope_with_keys(arena, scope, neighbour);
    FOR_MEMBERS (state, neighbour)
        scope = template_scope_with_keys(arena, scope, value_get(state->value, "vars"));
    return scope;
}

/* An operation's other requests go as the identity of its `request`. */
static const struct template_scope *see_identity(struct conformer *conformer,
                                                 const struct template_scope *scope, const struct value *map)
{
    const struct value *name = value_get(map, "as") ? value_get(map, "as") : value_at(map, "request.as");
    struct error ignored; /* it comes up again when `as` is checked */

    if (!name || template_fill(&name, conformer->arena, name, &conformer->variables, &ignored) < 0)
        return scope;
    return template_scope_with_keys(
        conformer->arena, scope,
        value_get(value_get_bytes(conformer->identities, value_bytes(name)), "vars"));
}

static int conform_key(const struct value **key, struct conformer *conformer, const struct value *names,
                       struct spot spot)
{
    spot.where = arena_printf(conformer->arena, "a key of %s", spot.where);
    if (conform(key, conformer, *key, names ? names : shape_named("text"), spot) < 0)
        return -1;

    struct value *string = value_clone(conformer->arena, *key);

    string->type = VALUE_STRING;
    *key = string;
    return 0;
}

static int conform_member(struct member *member, struct conformer *conformer, const struct value *map,
                          const struct value *map_shape, struct spot spot)
{
    const struct value *shape = shape_member(map_shape, member->key), *needs = shape_get(shape, "needs");
    struct place place = member->key->place;

    if (member->value->type == VALUE_NULL && shape_has(shape, "keeps_null"))
        return 0;
    if (shape_get(map_shape, "each") &&
        conform_key(&member->key, conformer, shape_get(map_shape, "names"), spot) < 0)
        return -1;
    spot.where = where_member(conformer->arena, spot.where, member->key);
    if (needs && !value_get(map, needs->text))
        return error_at(conformer->err, place, "%s needs \"%s\" beside it", spot.where, needs->text);
    FOR_ITEMS (key, shape_get(shape, "sees"))
        spot.scope = see_neighbour(conformer, spot.scope, map, key);
    return conform(&member->value, conformer, member->value, shape, spot);
}

static int check_at_most_one(struct conformer *conformer, const struct value *map, const struct value *group,
                             struct spot spot)
{
    const struct value *first = NULL;

    FOR_MEMBERS (member, map) {
        if (!value_has_text(group, member->key))
            continue;
        if (first)
            return error_at(conformer->err, member->key->place, "%s has both \"%s\" and \"%s\"; keep one",
                            name_of(spot), first->text, member->key->text);
        first = member->key;
    }
    return 0;
}

static int check_at_least_one(struct conformer *conformer, const struct value *map, const struct value *group,
                              struct spot spot)
{
    FOR_MEMBERS (member, map)
        if (value_has_text(group, member->key))
            return 0;
    if (group)
        return error_at(conformer->err, map->place, "%s needs %s%s", name_of(spot),
                        group->count > 1 ? "one of " : "", words_or(conformer->arena, group));
    return 0;
}

static int complete_keys(struct value *map, struct conformer *conformer, const struct value *shape,
                         const struct value *keys, struct spot spot)
{
    FOR_MEMBERS (known, keys) {
        const struct value *value = shape_get(known->value, "default");
        struct spot inner = spot;

        if (value_get(map, known->key->text) || shape_member(shape, known->key) != known->value)
            continue;
        if (shape_has(known->value, "required"))
            return error_at(conformer->err, map->place, "%s needs \"%s%s\"", name_of(spot), known->key->text,
                            value_is_text(known->key, "kontrak") ? ": 1" : "");
        if (!value)
            continue;
        inner.where = where_member(conformer->arena, spot.where, known->key);
        if (conform(&value, conformer, value, known->value, inner) < 0)
            return -1;
        value_add(conformer->arena, map, known->key, value);
    }
    return 0;
}

static void drop_nulls(struct value *map, const struct value *shape)
{
    size_t kept = 0;

    FOR_MEMBERS (member, map)
        if (member->value->type != VALUE_NULL || shape_has(shape_member(shape, member->key), "keeps_null"))
            map->members[kept++] = *member;
    map->count = kept;
}

static int conform_members(struct value *map, struct conformer *conformer, const struct value *shape,
                           struct spot spot)
{
    if (!spot.is_whole)
        drop_nulls(map, shape);
    if (shape_get(shape, "keys"))
        spot.scope = see_identity(conformer, spot.scope, map);
    for (size_t i = 0; i < map->count; i++)
        if (conform_member(&map->members[i], conformer, map, shape, spot) < 0)
            return -1;
    for (const struct value *whole = shape; shape; shape = shape_base(shape))
        if (check_at_most_one(conformer, map, value_get(shape, "exactly_one"), spot) < 0 ||
            check_at_least_one(conformer, map, value_get(shape, "exactly_one"), spot) < 0 ||
            check_at_most_one(conformer, map, value_get(shape, "at_most_one"), spot) < 0 ||
            check_at_least_one(conformer, map, value_get(shape, "at_least_one"), spot) < 0 ||
            complete_keys(map, conformer, whole, value_get(shape, "keys"), spot) < 0)
            return -1;
    return 0;
}

static int conform_collection(const struct value **out, struct conformer *conformer,
                              const struct value *value, const struct value *shape, struct spot spot)
{
    if (value->count > MAX_ENTRIES)
        return error_at(conformer->err, value->place, "%s has more than %d entries", name_of(spot),
                        MAX_ENTRIES);

    struct value *node = value_clone(conformer->arena, value);
    const char *rule = value_text(shape_get(shape, "rule"));

    *out = node;
    if (node->type == VALUE_LIST && conform_items(node, conformer, shape, spot) < 0)
        return -1;
    if (node->type == VALUE_MAP && conform_members(node, conformer, shape, spot) < 0)
        return -1;
    value_index(conformer->arena, node);
    if (node->count == 0 && shape_has(shape, "not_empty"))
        return error_at(conformer->err, node->place, "%s must not be empty", spot.where);
    if (rule && !conformer->is_lenient)
        ARENA_PUSH(conformer->arena, conformer->ruled, conformer->ruled_count,
                   ((struct ruled_node){rule, spot.where, node}));
    return 0;
}

static int conform(const struct value **out, struct conformer *conformer, const struct value *value,
                   const struct value *shape, struct spot spot)
{
    const struct value *late = shape_get(shape, "late"), *chosen = shape_choose(shape, value);

    spot.scope = template_scope_with_names(conformer->arena, spot.scope, late);
    spot.is_late = spot.is_late || late;
    spot.is_whole = spot.is_whole || shape_has(shape, "whole");
    if (value_has_text(shape_get(shape, "also"), value) ||
        (conformer->is_built_in && value_has_text(shape_get(chosen, "built_in"), value))) {
        *out = value;
        return 0;
    }
    if (shape_has(chosen, "compiled")) {
        *out = value;
        return allowance_spend_tree(conformer->variables.allowance, value, 0, value->place, conformer->err);
    }
    if (value_is_text(shape_get(chosen, "format"), "schema") &&
        !(conformer->is_lenient && value->is_template))
        return schema_node_conform(out, conformer, value);
    if (value_is_text(shape_get(chosen, "type"), "any"))
        return conform_anything(out, conformer, value, spot);
    if (allowance_spend(conformer->variables.allowance, BYTES_OF_A_VALUE + value_bytes(value).length,
                        value->place, conformer->err) < 0)
        return -1;
    if (value->is_template)
        return conform_template(out, conformer, value, shape, spot);
    if (!shape_admits(chosen, value))
        return error_at(conformer->err, value->place, "%s must be %s", name_of(spot),
                        shape_wants(conformer->arena, shape));
    if (value_is_scalar(value))
        return scalar_conform(out, conformer->arena, value, chosen, spot.where, conformer->err);
    return conform_collection(out, conformer, value, chosen, spot);
}

int conform_tree(const struct value **out, struct conformer *conformer, const struct value *tree,
                 const struct value *shape, const char *where)
{
    return conform(out, conformer, tree, shape, (struct spot){.where = where});
}

int conform_late(const struct value **out, struct conformer *conformer, const struct value *tree,
                 const struct value *shape, const char *where, const struct template_scope *scope)
{
    return conform(out, conformer, tree, shape,
                   (struct spot){where, scope, .is_late = true, .is_whole = true});
}
