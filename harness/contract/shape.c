#include "shape.h"

#include "kontrak/base/embedded.h"
#include "kontrak/base/suggest.h"
#include "kontrak/data/document.h"

#include <string.h>

/* Each node has its own copy of the keys that lead to it. */
enum { LONGEST_WHERE = 160 };

/* Compiled in and never changed, so they are kept for the life of the process. */
static struct arena *shapes_arena;
static const struct value *shapes;
static struct compiled_pattern {
    const struct value *pattern;
    const struct regex *regex;
} * patterns;
static size_t pattern_count;

int shapes_load(struct error *err)
{
    static const char folder[] = "scenarios/shapes/";

    if (shapes)
        return 0;
    shapes_arena = arena_new();

    struct value *all = value_map(shapes_arena);

    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        const struct value *part;

        if (strncmp(file->path, folder, strlen(folder)) != 0)
            continue;
        if (document_embedded(&part, shapes_arena, file->path, err) < 0)
            return -1;
        FOR_MEMBERS (shape, part)
            value_add(shapes_arena, all, shape->key, shape->value);
    }
    value_index(shapes_arena, all);
    shapes = all;
    return 0;
}

const struct regex *shape_pattern(const struct value *shape)
{
    const struct value *pattern = shape_get(shape, "pattern");
    struct compiled_pattern compiled = {pattern, NULL};
    struct error ignored;

    if (!pattern)
        return NULL;
    for (size_t i = 0; i < pattern_count; i++)
        if (patterns[i].pattern == pattern)
            return patterns[i].regex;
    regex_compile(&compiled.regex, shapes_arena,
                  bytes_of(arena_printf(shapes_arena, "\\A(?:%s)\\z", pattern->text)), &ignored);
    ARENA_PUSH(shapes_arena, patterns, pattern_count, compiled);
    return compiled.regex;
}

const struct value *shape_named(const char *name)
{
    return value_get(shapes, name);
}

const struct value *shape_base(const struct value *shape)
{
    const char *name = value_text(value_is_scalar(shape) ? shape : value_get(shape, "is"));

    return name ? shape_named(name) : NULL;
}

const struct value *shape_get(const struct value *shape, const char *word)
{
    const struct value *found = NULL;

    for (; shape && !found; shape = shape_base(shape))
        found = value_get(shape, word);
    return found;
}

bool shape_has(const struct value *shape, const char *word)
{
    return value_is_true(shape_get(shape, word));
}

const struct value *shape_member(const struct value *shape, const struct value *key)
{
    const struct value *found = shape_get(shape, "each");

    for (; shape && !found; shape = shape_base(shape))
        found = value_get_bytes(value_get(shape, "keys"), value_bytes(key));
    return found;
}

bool shape_is_mapping(const struct value *shape)
{
    return shape_get(shape, "keys") || shape_get(shape, "each");
}

bool shape_admits(const struct value *shape, const struct value *value)
{
    const struct value *alternatives = shape_get(shape, "any");

    FOR_ITEMS (alternative, alternatives)
        if (shape_admits(alternative, value))
            return true;
    if (alternatives)
        return false;
    if (shape_is_mapping(shape))
        return value->type == VALUE_MAP;
    if (shape_get(shape, "list"))
        return value->type == VALUE_LIST;
    return value_is_scalar(value) || value_is_text(shape_get(shape, "type"), "any");
}

const struct value *shape_choose(const struct value *shape, const struct value *value)
{
    FOR_ITEMS (alternative, shape_get(shape, "any"))
        if (shape_admits(alternative, value))
            return shape_choose(alternative, value);
    return shape;
}

const char *shape_wants(struct arena *arena, const struct value *shape)
{
    for (; shape; shape = shape_base(shape)) {
        if (value_get(shape, "wants"))
            return value_text(value_get(shape, "wants"));
        if (value_get(shape, "one_of"))
            return words_or(arena, value_get(shape, "one_of"));
        if (value_get(shape, "list"))
            return "a list";
        if (value_get(shape, "any"))
            return "one value or a list";
    }
    return "a mapping";
}

const char *where_member(struct arena *arena, const char *where, const struct value *key)
{
    return arena_printf(arena, "%.*s%s%.*s", LONGEST_WHERE, where, *where ? "." : "", LONGEST_WHERE,
                        key->text);
}

const char *where_item(struct arena *arena, const char *where, size_t index)
{
    return arena_printf(arena, "%.*s[%zu]", LONGEST_WHERE, where, index);
}

const char *words_or(struct arena *arena, const struct value *words)
{
    struct buffer text = buffer_new(arena);

    for (size_t i = 0; i < words->count; i++) {
        if (i > 0)
            buffer_add_string(&text, i + 1 < words->count ? ", " : " or ");
        buffer_add_string(&text, words->items[i]->text);
    }
    return text.data;
}

const char *hint_among(struct arena *arena, const char *typed, const struct value *known)
{
    struct suggestion suggestion = {.typed = typed};

    FOR_ITEMS (item, known)
        suggestion_offer(&suggestion, item->text);
    FOR_MEMBERS (member, known)
        suggestion_offer(&suggestion, member->key->text);
    return suggestion_hint(arena, &suggestion);
}

static int unknown_key(struct arena *arena, const struct value *key, const struct value *shape,
                       const char *where, struct error *err)
{
    /* In {bearer:abc} the value is a part of the key, and may be a secret. */
    struct suggestion suggestion = {.typed = arena_copy(arena, key->text, strcspn(key->text, ":= "))};
    bool is_cut = key->text[strlen(suggestion.typed)] != '\0';
    const char *hint = value_text(shape_get(shape, "hint"));

    for (; shape; shape = shape_base(shape)) {
        const struct value *keys = value_get(shape, "keys");

        FOR_MEMBERS (known, keys)
            suggestion_offer(&suggestion, known->key->text);
    }
    if (is_cut && suggestion.best && suggestion.distance == 0)
        hint = "; a key ends with a colon and a space";
    else if (hint && !suggestion.best)
        hint = arena_printf(arena, "; %s", hint);
    else
        hint = suggestion_hint(arena, &suggestion);
    return error_at(err, key->place, "unknown key \"%s%s\"%s%s%s", suggestion.typed, is_cut ? "..." : "",
                    *where ? " in " : "", where, hint);
}

int shape_check_keys(struct arena *arena, const struct value *tree, const struct value *shape,
                     const char *where, struct error *err)
{
    shape = shape_choose(shape, tree);

    const struct value *item_shape = shape_get(shape, "list");

    for (size_t i = 0; item_shape && value_item(tree, i); i++)
        if (shape_check_keys(arena, tree->items[i], item_shape, where_item(arena, where, i), err) < 0)
            return -1;
    if (!shape_is_mapping(shape))
        return 0;
    FOR_MEMBERS (member, tree) {
        const struct value *inner = shape_member(shape, member->key);

        if (!inner)
            return unknown_key(arena, member->key, shape, where, err);
        if (!value_is_scalar(member->value) &&
            shape_check_keys(arena, member->value, inner, where_member(arena, where, member->key), err) < 0)
            return -1;
    }
    return 0;
}

const struct value *shape_merge(struct arena *arena, const struct value *under, const struct value *over,
                                const struct value *shape)
{
    const struct value *chosen = shape_choose(shape, over);
    bool appends = over->type == VALUE_LIST && shape_has(shape, "append");
    bool merges = over->type == VALUE_MAP && shape_is_mapping(chosen) && !shape_has(shape, "whole");

    if (!value_is(under, over->type) || !(appends || merges))
        return over;

    struct value *merged = value_clone(arena, under);

    FOR_ITEMS (item, over)
        value_append(arena, merged, item);
    for (size_t i = 0; merges && i < under->count; i++) {
        struct member *old = &merged->members[i];
        const struct value *newer = value_get_bytes(over, value_bytes(old->key));

        if (newer)
            old->value = shape_merge(arena, old->value, newer, shape_member(chosen, old->key));
    }
    FOR_MEMBERS (member, over)
        if (!value_get_bytes(under, value_bytes(member->key)))
            value_add(arena, merged, member->key, member->value);
    value_index(arena, merged);
    return merged;
}
