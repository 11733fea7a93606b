/* jansson does the parsing, but it rounds a number and refuses a large one. So it is given a copy of the text
 * in which each number is replaced by its offset, and the digits are then taken from the original. */
#include "kontrak/data/document.h"
#include "kontrak/data/json.h"
#include "kontrak/data/number.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Follows the tree through the text, which jansson has found to be JSON. */
struct cursor {
    struct arena *arena;
    struct place place;
    size_t at;
};

/* Of the parse that is under way. jansson's allocator takes no argument. */
static struct arena *scratch;

/* A quote ends the string that starts at `at` unless an odd number of backslashes stands before it. */
static size_t string_end(struct bytes text, size_t at)
{
    const char *end = text.data + text.length;

    for (const char *quote = text.data + at; (quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)));) {
        const char *before = quote - 1;

        while (*before == '\\')
            before--;
        if ((quote - before) % 2 == 1)
            return (size_t)(quote - text.data);
    }
    return text.length;
}

static int over_limit(struct error *err, struct place place, const char *beyond, size_t limit,
                      const char *unit)
{
    error_format(err, place, "%s %zu %s", beyond, limit, unit);
    return JSON_OVER_LIMIT;
}

static int check_size(const struct source *source, size_t max_nodes, int max_depth, bool counts_keys,
                      struct error *err)
{
    struct bytes text = source->text;
    size_t nodes = 0;
    long depth = 0;

    for (size_t at = 0; at < text.length; at++) {
        char c = text.data[at];

        if (c == '"') {
            at = string_end(text, at);
        } else if (c == '\0') {
            /* jansson would pass over one that follows a word. */
            return error_at(err, place_in(source, at), "a NUL byte is not JSON%s",
                            counts_keys ? "; " DOCUMENT_ENCODING_ADVICE : "");
        } else if (c == ']' || c == '}') {
            depth--;
        } else if (c == '[' || c == '{' || c == ',' || (c == ':' && counts_keys)) {
            if ((c == '[' || c == '{') && ++depth > max_depth)
                return over_limit(err, place_in(source, at), "nested deeper than", (size_t)max_depth,
                                  "levels");
            if (++nodes > max_nodes)
                return over_limit(err, place_in(source, at), "more than", max_nodes,
                                  counts_keys ? "keys and values" : "values");
        }
    }
    return 0;
}

int json_check_size(const struct source *source, size_t max_nodes, int max_depth, struct error *err)
{
    return check_size(source, max_nodes, max_depth, true, err) < 0 ? -1 : 0;
}

static struct bytes with_offsets(struct arena *arena, struct bytes text)
{
    struct buffer out = buffer_new(arena);
    size_t copied = 0;

    for (size_t at = 0; at < text.length; at++) {
        char c = text.data[at], offset[32];
        size_t span;

        if (c == '"') {
            at = string_end(text, at);
        } else if ((c == '-' || (c >= '0' && c <= '9')) &&
                   (span = number_span((struct bytes){text.data + at, text.length - at})) > 0) {
            buffer_add(&out, text.data + copied, at - copied);
            buffer_add(&out, offset, (size_t)snprintf(offset, sizeof offset, " %zu ", at));
            copied = at + span;
            at = copied - 1;
        }
    }
    buffer_add(&out, text.data + copied, text.length - copied);
    return buffer_bytes(&out);
}

static const struct value *convert_number(struct arena *arena, struct bytes text, size_t offset)
{
    struct bytes digits = {text.data + offset, text.length - offset};

    digits.length = number_span(digits);
    struct value *number = value_from_bytes(arena, digits);

    number->type = VALUE_NUMBER;
    return number;
}

static const struct value *convert(struct arena *arena, json_t *json, struct bytes text)
{
    struct value *value;

    switch (json_typeof(json)) {
    case JSON_OBJECT:
        value = value_map(arena);
        for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
            struct bytes key = {json_object_iter_key(at), json_object_iter_key_len(at)};

            value_add(arena, value, value_from_bytes(arena, key),
                      convert(arena, json_object_iter_value(at), text));
        }
        value_index(arena, value);
        return value;
    case JSON_ARRAY:
        value = value_list(arena);
        for (size_t i = 0; i < json_array_size(json); i++)
            value_append(arena, value, convert(arena, json_array_get(json, i), text));
        return value;
    case JSON_STRING:
        return value_from_bytes(arena, (struct bytes){json_string_value(json), json_string_length(json)});
    case JSON_INTEGER:
        return convert_number(arena, text, (size_t)json_integer_value(json));
    case JSON_TRUE:
        return &value_true;
    case JSON_FALSE:
        return &value_false;
    default:
        return &value_null;
    }
}

static void *allocate_scratch(size_t size)
{
    return arena_alloc(scratch, size);
}

static void leave_in_scratch(void *unused)
{
    (void)unused;
}

/* jansson's own tree is only a step on the way, so it goes with an arena and not node by node. */
static json_t *load_into_scratch(struct bytes text, size_t flags, json_error_t *problem)
{
    json_set_alloc_funcs(allocate_scratch, leave_in_scratch);
    json_t *json = json_loadb(text.data, text.length, flags, problem);

    json_set_alloc_funcs(malloc, free);
    return json;
}

/* NULL if the text is not JSON. */
static const struct value *parse(struct arena *arena, struct bytes text, size_t flags, json_error_t *problem)
{
    scratch = arena_new();
    flags |= JSON_DECODE_ANY | JSON_ALLOW_NUL;
    json_t *json = load_into_scratch(with_offsets(scratch, text), flags, problem);
    const struct value *tree = json ? convert(arena, json, text) : NULL;

    arena_free(scratch);
    /* Once more on the original, for the true column. */
    if (!tree)
        json_decref(
            json_loadb(text.length ? text.data : "", text.length, flags | JSON_DECODE_INT_AS_REAL, problem));
    return tree;
}

int json_read(const struct value **out, struct arena *arena, struct bytes text, struct error *err)
{
    json_error_t problem;
    int rc = check_size(&(struct source){.text = text}, JSON_MAX_VALUES, VALUE_MAX_DEPTH, false, err);

    if (rc < 0) {
        err->place.source = NULL;
        return rc;
    }
    const struct value *tree = parse(arena, text, 0, &problem);

    if (tree) {
        *out = tree;
        return 0;
    }
    struct place place = {NULL, problem.line > 0 ? (unsigned)problem.line : 1,
                          problem.column > 0 ? (unsigned)problem.column : 1};

    return error_at(err, place, "%s", problem.text);
}

/* Takes a tree that only the caller has, but for the three words, which are shared. */
static const struct value *placed(struct cursor *cursor, const struct value *value)
{
    struct bytes text = cursor->place.source->text;
    size_t start = cursor->at + strspn(text.data + cursor->at, " \t\r\n,:]}");
    bool is_word = value->type == VALUE_NULL || value->type == VALUE_BOOLEAN;
    struct value *node = is_word ? value_clone(cursor->arena, value) : (struct value *)value;

    node->place = place_after(cursor->place, cursor->at, start);
    node->is_template = node->type == VALUE_STRING && bytes_contain(value_bytes(node), bytes_of("${"));
    cursor->at = node->type == VALUE_STRING ? string_end(text, start) + 1
                                            : start + (value_is_scalar(node) ? node->count : 1);
    cursor->place = place_after(node->place, start, cursor->at);
    for (size_t i = 0; node->type == VALUE_LIST && i < node->count; i++)
        node->items[i] = placed(cursor, node->items[i]);
    for (size_t i = 0; node->type == VALUE_MAP && i < node->count; i++) {
        placed(cursor, node->members[i].key);
        node->members[i].value = placed(cursor, node->members[i].value);
    }
    return node;
}

int json_error_in_source(const struct source *source, const json_error_t *problem, struct error *err)
{
    enum json_error_code code = json_error_code(problem);
    size_t at = (size_t)problem->position;

    if (code == json_error_invalid_utf8)
        return error_at(err, place_in(source, at), "this is not UTF-8; " DOCUMENT_ENCODING_ADVICE);
    /* jansson stands just past the character that it refused. */
    if (code != json_error_premature_end_of_input)
        while (at > 0 && ((unsigned char)source->text.data[--at] & 0xc0) == 0x80)
            continue;
    /* What it quotes could be a secret, and the caret shows the place. */
    const char *quote = strstr(problem->text, " near '");
    size_t length = quote ? (size_t)(quote - problem->text) : strlen(problem->text);

    return error_at(err, place_in(source, at), "this is not JSON: %.*s", (int)length, problem->text);
}

int json_read_source(const struct value **out, struct arena *arena, const struct source *source,
                     struct error *err)
{
    json_error_t problem;

    if (json_check_size(source, DOCUMENT_MAX_NODES, VALUE_MAX_DEPTH, err) < 0)
        return -1;

    const struct value *tree = parse(arena, source->text, JSON_REJECT_DUPLICATES, &problem);

    if (!tree)
        return json_error_in_source(source, &problem, err);
    *out = placed(&(struct cursor){arena, place_in(source, 0), 0}, tree);
    return 0;
}
