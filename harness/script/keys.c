/* Which keys a step may have. */
#include "parts.h"

#include <string.h>

static const struct step_key common_keys[] = {
    {"intent", "word", "The intent that it acts on; main unless given."},
    {"name", "word", NULL},
    {"when", "value", NULL},
    {"says", "word", NULL},
    {"fix", "text", NULL},
    {"lacks", "word", NULL},
    {"otherwise", "otherwise", NULL},
    {0},
};

static const struct step_key *key_among(const struct step_key *keys, const char *name)
{
    for (; keys && keys->name; keys++)
        if (strcmp(keys->name, name) == 0)
            return keys;
    return NULL;
}

const struct step_key *key_named(const struct step_kind *kind, const char *name, bool is_built_in)
{
    const struct step_key *key = key_among(kind->keys, name);

    if (!key)
        key = key_among(kind->shared_keys, name);
    if (!key && !(kind->has_no_intent && strcmp(name, "intent") == 0))
        key = key_among(common_keys, name);
    return key && (key->doc || is_built_in) ? key : NULL;
}

static bool is_public(const struct step_kind *kind)
{
    return kind->keys[0].doc != NULL;
}

static void add_keys(struct arena *arena, struct value *shapes, const struct step_kind *kind,
                     const struct step_key *keys)
{
    for (; keys && keys->name; keys++) {
        if (key_named(kind, keys->name, false) != keys)
            continue;

        struct value *shape = value_map(arena);

        value_set(arena, shape, "is", value_string(arena, keys->shape));
        value_set(arena, shape, "doc", value_string(arena, keys->doc));
        value_set(arena, shapes, keys->name, shape);
    }
}

static void add_keys_of_kind(struct arena *arena, struct value *shapes, const struct step_kind *kind)
{
    add_keys(arena, shapes, kind, kind->keys);
    add_keys(arena, shapes, kind, kind->shared_keys);
    add_keys(arena, shapes, kind, common_keys);
}

static const struct value *shape_with_keys(struct arena *arena, const struct value *keys)
{
    struct value *shape = value_map(arena);

    value_set(arena, shape, "keys", keys);
    return shape;
}

const struct value *step_shapes(struct arena *arena, const struct step_kind *const *kinds)
{
    struct value *shapes = value_map(arena);

    for (; *kinds; kinds++) {
        struct value *keys = value_map(arena);

        add_keys_of_kind(arena, keys, *kinds);
        if (is_public(*kinds))
            value_set(arena, shapes, step_verb(*kinds), shape_with_keys(arena, keys));
    }
    return shapes;
}

/* The public verbs that have the key, or all of them, as "a, b or c". */
static const char *verbs_with(const struct compiler *compiler, const char *key)
{
    struct buffer text = buffer_new(compiler->arena);
    const char *held = NULL;

    for (const struct step_kind *const *kind = compiler->kinds; *kind; kind++) {
        if (!is_public(*kind) || (key && !key_named(*kind, key, false)))
            continue;
        if (held)
            buffer_printf(&text, "%s%s", text.length ? ", " : "", held);
        held = step_verb(*kind);
    }
    if (held)
        buffer_printf(&text, "%s%s", text.length ? " or " : "", held);
    return text.data;
}

/* The loader words the error, with its "did you mean". With no kind, any verb's key may have been meant. */
static void refuse_unknown(struct case_source *source, const struct step_kind *kind,
                           const struct member *member, const char *where)
{
    struct arena *arena = source->compiler->arena;
    struct value *known = value_map(arena), *lone = value_map(arena);

    for (const struct step_kind *const *each = source->compiler->kinds; *each; each++)
        if (kind ? *each == kind : is_public(*each))
            add_keys_of_kind(arena, known, *each);
    value_add(arena, lone, member->key, member->value);
    case_conform(source, lone, shape_with_keys(arena, known), where, NULL);
}

static void check_key(struct case_source *source, const struct step_kind *kind, const struct member *member,
                      const char *where)
{
    const char *name = member->key->text;

    if (kind && key_named(kind, name, source->script->is_built_in))
        return;

    const char *owners = verbs_with(source->compiler, name);

    if (!*owners)
        refuse_unknown(source, kind, member, where);
    else if (kind)
        case_refuse(source, member->key->place, "%s.%s goes with %s, and not with %s", where, name, owners,
                    step_verb(kind));
}

static const struct step_kind *kind_named(const struct compiler *compiler, const struct value *verb)
{
    for (const struct step_kind *const *kind = compiler->kinds; *kind; kind++)
        if (value_is_text(verb, step_verb(*kind)))
            return *kind;
    return NULL;
}

const struct step_kind *kind_of_step(struct case_source *source, const struct value *written,
                                     const char *where)
{
    const struct step_kind *kind = NULL;

    if (written->type != VALUE_MAP)
        case_refuse(source, written->place, "%s must be a mapping", where);
    FOR_MEMBERS (member, written) {
        const struct step_kind *named = kind_named(source->compiler, member->key);

        if (!named)
            continue;
        if (!is_public(named) && !source->script->is_built_in)
            case_refuse(source, member->key->place,
                        "only built-in checks may use \"%s\"; a step of yours is a %s", step_verb(named),
                        verbs_with(source->compiler, NULL));
        if (kind)
            case_refuse(source, member->key->place, "%s has both \"%s\" and \"%s\"; keep one", where,
                        step_verb(kind), step_verb(named));
        kind = named;
    }
    FOR_MEMBERS (member, written)
        if (!source->has_failed)
            check_key(source, kind, member, where);
    if (!kind)
        case_refuse(source, written->place, "%s needs one of %s", where, verbs_with(source->compiler, NULL));
    return source->has_failed ? NULL : kind;
}
