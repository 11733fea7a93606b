/* Walks a layer and a whole contract together, by the table of keys. */
#include "kontrak/contract/layer.h"

#include "load.h"
#include "shape.h"

struct pairing {
    struct arena *arena;
    struct layer_keys keys;
};

static const struct value *unless_null(const struct value *value)
{
    return value_is(value, VALUE_NULL) ? NULL : value;
}

static void pair(struct pairing *pairing, struct layer_key key, const struct value *shape);

static void pair_member(struct pairing *pairing, const struct layer_key *section, const struct value *shape,
                        const struct value *name)
{
    struct arena *arena = pairing->arena;
    const struct value *inner = shape_member(shape, name);
    const struct value *word = shape_get(shape, "each") ? value_string(arena, "_") : name;
    struct layer_key key = {
        .where = where_member(arena, section->where, name),
        .pattern = where_member(arena, section->pattern, word),
        .name = name,
        .set = unless_null(value_get_bytes(section->set, value_bytes(name))),
        .fallback = shape_get(inner, "default"),
        .found = unless_null(value_get_bytes(section->found, value_bytes(name))),
        .is_duration = value_is_text(shape_get(inner, "type"), "duration"),
    };

    /* A section's own default goes before those of its keys. */
    if (!section->set && value_get(section->fallback, name->text))
        key.fallback = value_get(section->fallback, name->text);
    /* Such a null is a rule. One from no file is a setting that the layer's `vars` do not fill. */
    if (shape_has(inner, "keeps_null")) {
        const struct value *set = value_get_bytes(section->set, value_bytes(name));

        key.found = value_get_bytes(section->found, value_bytes(name));
        if (set && set->place.source)
            key.set = set;
    }
    if (key.set || key.found)
        pair(pairing, key, inner);
}

/* `shape` is NULL for a key that a later release added. */
static void pair(struct pairing *pairing, struct layer_key key, const struct value *shape)
{
    if (!load_is_section(shape, key.found) || (key.set && key.set->type != VALUE_MAP)) {
        ARENA_PUSH(pairing->arena, pairing->keys.items, pairing->keys.count, key);
        return;
    }
    shape = shape_choose(shape, key.found);
    FOR_MEMBERS (member, key.found)
        pair_member(pairing, &key, shape, member->key);
    FOR_MEMBERS (member, key.set)
        if (!value_get_bytes(key.found, value_bytes(member->key)))
            pair_member(pairing, &key, shape, member->key);
}

/* The layer's top-level sections also hold for operations that only the contract has. */
static const struct value *with_operations_of(struct arena *arena, const struct value *layer,
                                              const struct value *contract)
{
    const struct value *own = unless_null(value_get(layer, "operations"));
    struct value *root = value_clone(arena, layer);
    struct value *operations = own ? value_clone(arena, own) : value_map(arena);

    FOR_MEMBERS (operation, value_get(contract, "operations"))
        if (!unless_null(value_get(own, operation->key->text)))
            value_set(arena, operations, operation->key->text, value_map(arena));
    if (operations->count > 0)
        value_set(arena, root, "operations", operations);
    /* Its keys are merged in, on both sides. */
    value_remove(root, "preset");
    return load_hand_down(arena, root);
}

struct layer_keys layer_pair(struct arena *arena, const struct value *layer, const struct value *contract)
{
    struct pairing pairing = {.arena = arena};
    struct layer_key root = {
        .where = "", .pattern = "", .set = with_operations_of(arena, layer, contract), .found = contract};

    pair(&pairing, root, shape_named("contract"));
    return pairing.keys;
}
