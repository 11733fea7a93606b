#include "jsonpath_tree.h"

#include "kontrak/data/json.h"

/* The shape of a tree, as far down as the matches in it. */
struct mark {
    bool matched;
    struct mark *children;
};

static struct mark *mark_of(struct arena *arena, struct mark *root, const struct node *node)
{
    if (!node->parent)
        return root;

    struct mark *parent = mark_of(arena, root, node->parent);

    if (!parent->children)
        parent->children = ARENA_ARRAY(arena, struct mark, node->parent->value->count);
    return &parent->children[node->position];
}

static const struct value *rebuild(struct arena *arena, const struct value *value, const struct mark *mark,
                                   const struct value *replacement)
{
    if (mark->matched || !mark->children)
        return mark->matched ? replacement : value;

    struct value *copy = value->type == VALUE_LIST ? value_list(arena) : value_map(arena);

    copy->place = value->place;
    for (size_t i = 0; i < value->count; i++) {
        const struct value *child = rebuild(arena, jsonpath_child(value, i), &mark->children[i], replacement);

        if (child && value->type == VALUE_LIST)
            value_append(arena, copy, child);
        else if (child)
            value_add(arena, copy, value->members[i].key, child);
    }
    return copy;
}

static const struct value *edit_matches(struct arena *arena, const struct jsonpath *path,
                                        const struct value *root, const struct value *replacement)
{
    struct arena *scratch = arena_new();
    const struct value *edited = NULL;
    struct mark marks = {0};
    struct nodes nodes;

    if (jsonpath_locate(&nodes, scratch, path, root) && nodes.count > 0) {
        for (size_t i = 0; i < nodes.count; i++)
            mark_of(scratch, &marks, nodes.items[i])->matched = true;
        edited = rebuild(arena, root, &marks, replacement);
    }
    arena_free(scratch);
    return edited;
}

/* `parent` is NULL where it is missing. */
static const struct value *put(struct arena *arena, const struct segment *segment, const struct value *parent,
                               const struct value *replacement, int depth)
{
    if (!segment)
        return replacement;
    if (!parent)
        parent = value_map(arena);

    size_t position;
    bool exists = jsonpath_position(&position, &segment->first, parent);

    if (depth == VALUE_MAX_DEPTH ||
        (!exists && (segment->first.kind != SELECT_NAME || parent->type != VALUE_MAP)))
        return NULL;

    const struct value *child =
        put(arena, segment->next, exists ? jsonpath_child(parent, position) : NULL, replacement, depth + 1);

    if (!child)
        return NULL;

    struct value *copy = value_clone(arena, parent);

    if (!exists)
        value_add(arena, copy, value_from_bytes(arena, segment->first.name), child);
    else if (copy->type == VALUE_LIST)
        copy->items[position] = child;
    else
        copy->members[position].value = child;
    return copy;
}

static bool fits(const struct value *value, int levels)
{
    if (value_is_scalar(value))
        return true;
    for (size_t i = 0; levels > 0 && i < value->count; i++)
        if (!fits(jsonpath_child(value, i), levels - 1))
            return false;
    return levels > 0;
}

const struct value *jsonpath_edit(struct arena *arena, const struct jsonpath *path, const struct value *root,
                                  const struct value *replacement)
{
    const struct value *edited = replacement && path->is_singular
                                     ? put(arena, path->segments, root, replacement, 0)
                                     : edit_matches(arena, path, root, replacement);

    return edited && (value_count(replacement) == 0 || fits(edited, VALUE_MAX_DEPTH)) ? edited : NULL;
}

static bool is_shorthand(struct bytes name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!jsonpath_is_name_byte(name.data[i]))
            return false;
    return name.length > 0 && !isdigit((unsigned char)name.data[0]);
}

const char *jsonpath_member(struct arena *arena, const char *parent, struct bytes name)
{
    if (is_shorthand(name))
        return arena_printf(arena, "%s.%.*s", parent, (int)name.length, name.data);

    struct buffer path = buffer_new(arena);

    buffer_printf(&path, "%s['", parent);
    for (size_t i = 0; i < name.length; i++) {
        if (name.data[i] == '\'' || name.data[i] == '"')
            buffer_add_string(&path, name.data[i] == '"' ? "\"" : "\\'");
        else
            json_escape(&path, (struct bytes){name.data + i, 1});
    }
    buffer_add_string(&path, "']");
    return path.data;
}
