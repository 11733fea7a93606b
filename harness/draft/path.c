#include "path.h"

#include "kontrak/base/encoding.h"
#include "kontrak/draft/names.h"
#include "kontrak/draft/words.h"

#include <ctype.h>
#include <string.h>

const char *path_shape(struct arena *arena, struct bytes path)
{
    struct buffer shape = buffer_new(arena);
    bool in_braces = false;

    while (path.length > 0 && path.data[path.length - 1] == '/')
        path.length--;
    for (size_t i = 0; i < path.length; i++) {
        in_braces = in_braces && path.data[i] != '}';
        if (!in_braces)
            buffer_add_char(&shape, path.data[i]);
        in_braces = in_braces || path.data[i] == '{';
    }
    if (text_ends_with(shape.data, ".json") && !text_ends_with(shape.data, "/.json"))
        shape.data[shape.length - strlen(".json")] = '\0';
    return shape.data;
}

const char *path_collection(struct arena *arena, const char *shape)
{
    const char *last = strrchr(shape, '/');

    if (last && (strcmp(last, "/{}") == 0 || words_have(NAMES_OF_CREATING, last + 1)))
        return arena_copy(arena, shape, (size_t)(last - shape));
    return shape;
}

const char *path_without_parent(struct arena *arena, const char *shape)
{
    const char *parent = strstr(shape, "/{}/");

    if (!parent || parent == shape)
        return NULL;
    while (*--parent != '/')
        continue;
    return arena_printf(arena, "%.*s%s", (int)(parent - shape), shape, strrchr(shape, '/'));
}

const struct value *path_names(struct arena *arena, const char *path)
{
    struct value *names = value_list(arena);

    for (const char *end; (path = strchr(path, '{')) && (end = strchr(path, '}')); path = end)
        value_append(arena, names,
                     value_from_bytes(arena, (struct bytes){path + 1, (size_t)(end - path - 1)}));
    return names;
}

const char *path_fill(struct arena *arena, const char *path, const struct value *values)
{
    struct buffer filled = buffer_new(arena);

    /* Some documents tell two operations at one path apart by a fragment. */
    for (size_t used = 0; *path && *path != '#'; path++) {
        if (*path == '{' && strchr(path, '}') && used < value_count(values)) {
            buffer_add_string(&filled, values->items[used++]->text);
            path = strchr(path, '}');
        } else if ((unsigned char)*path <= ' ' || *path == '{' ||
                   (*path == '$' && (path[1] == '{' || !path[1]))) {
            percent_encode(&filled, (struct bytes){path, 1});
        } else {
            buffer_add_char(&filled, *path);
        }
    }
    return filled.data;
}

const char *path_noun(struct arena *arena, const char *shape)
{
    const char *noun = "resource";
    char *rest = arena_strdup(arena, shape);

    for (const char *segment; (segment = strsep(&rest, "/"));) {
        const char *snake = words_snake(arena, arena_copy(arena, segment, strcspn(segment, ".")));

        if (isalpha((unsigned char)*snake) && !words_have(NAMES_OF_CREATING, snake))
            noun = snake;
    }
    return words_singular(arena, noun);
}
