/* A tree from libyaml's events. libyaml leaves types, merge keys, repeated keys and limits to its caller. */
#include "yaml_tree.h"

#include "kontrak/data/document.h"
#include "kontrak/data/number.h"

#include <jansson.h>
#include <string.h>
#include <yaml.h>

enum {
    MAX_ANCHORS = 100000,
    MAX_TAG_DIRECTIVES = 100, /* libyaml compares each with all before it */
};

/* A finished node, with what it would cost to walk. */
struct subtree {
    const struct value *value;
    size_t nodes, bytes, height;
};

struct reader {
    struct arena *arena;
    const struct source *source;
    struct error *err;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchors; /* name to index in `anchored`, or to null while its node is still open */
    struct subtree *anchored;
    size_t anchored_count;
    size_t nodes, bytes, flow_depth;
};

static const char no_break_space[] = "\u00a0";

static struct place place_of(const struct reader *reader, yaml_mark_t mark)
{
    return (struct place){reader->source, (unsigned)mark.line + 1, (unsigned)mark.column + 1};
}

static struct place here(const struct reader *reader)
{
    return place_of(reader, reader->event.start_mark);
}

/* Marks count characters, not bytes. */
static const char *text_at(const struct reader *reader, yaml_mark_t mark)
{
    const char *at = reader->source->text.data;

    for (size_t left = mark.index; *at && left > 0; left--)
        for (at++; ((unsigned char)*at & 0xc0) == 0x80;)
            at++;
    return at;
}

static bool follows_dollar(const struct reader *reader, const char *at)
{
    while (at > reader->source->text.data && !strchr(" \n,", at[-1]))
        if (*--at == '$')
            return true;
    return false;
}

static int refuse_no_break_space(const struct reader *reader, struct place place)
{
    return error_at(reader->err, place,
                    "YAML does not take a non-breaking space as a space; retype it as a plain one");
}

static const char *line_start(const struct reader *reader, const char *at)
{
    while (at > reader->source->text.data && at[-1] != '\n' && at[-1] != '\r')
        at--;
    return at;
}

/* One that stands where YAML wants a space in the line of `at`: as indentation, or after a key. Else NULL. */
static const char *no_break_space_by(const struct reader *reader, const char *at)
{
    at = line_start(reader, at);
    at += strspn(at, " -");
    if (strncmp(at, no_break_space, strlen(no_break_space)) == 0)
        return at;
    at += strcspn(at, ":\r\n");
    return *at == ':' && strncmp(at + 1, no_break_space, strlen(no_break_space)) == 0 ? at + 1 : NULL;
}

/* libyaml may stumble only in the next line. */
static const char *no_break_space_before(const struct reader *reader, const char *at)
{
    const char *found = no_break_space_by(reader, at), *above = line_start(reader, at);

    while (above > reader->source->text.data && (above[-1] == '\n' || above[-1] == '\r'))
        above--;
    return found ? found : no_break_space_by(reader, above);
}

static int syntax_error(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";

    if (parser->error == YAML_READER_ERROR)
        return error_at(reader->err, place_in(reader->source, parser->problem_offset),
                        "%s; " DOCUMENT_ENCODING_ADVICE, problem);

    struct place place = place_of(reader, parser->problem_mark);
    const char *at = text_at(reader, parser->problem_mark), *stray = no_break_space_before(reader, at);

    if (reader->flow_depth > 0 && *at && strchr("{[?", *at) && follows_dollar(reader, at))
        return error_at(reader->err, place, "inside {} or [], YAML needs quotes around %s",
                        *at == '{' ? "a template, as in \"${ref}\""
                                   : "a JSONPath with brackets, as in \"$.data[0]\"");
    if (stray)
        return refuse_no_break_space(reader,
                                     place_in(reader->source, (size_t)(stray - reader->source->text.data)));
    if (strncmp(at, "```", 3) == 0)
        return error_at(reader->err, place, "this is a Markdown fence; remove it and its twin");
    if (*at == '\t')
        return error_at(reader->err, place, "YAML does not allow a tab here; indent with spaces");
    if (*at == ':' && reader->flow_depth == 0 && !parser->context)
        return error_at(
            reader->err, place,
            "a key cannot stand here; line it up with its neighbours, or quote text that has a colon");
    if (parser->context)
        return error_at(reader->err, place, "%s %s, from line %zu", problem, parser->context,
                        parser->context_mark.line + 1);
    return error_at(reader->err, place, "%s", problem);
}

static int advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ? 0 : syntax_error(reader);
}

static bool is_one_of(const char *text, const char *a, const char *b, const char *c)
{
    return strcmp(text, a) == 0 || strcmp(text, b) == 0 || strcmp(text, c) == 0;
}

static const struct value *typed_scalar(struct arena *arena, struct bytes text)
{
    if (text.length == 0 || strcmp(text.data, "~") == 0 || is_one_of(text.data, "null", "Null", "NULL"))
        return &value_null;
    if (is_one_of(text.data, "true", "True", "TRUE"))
        return &value_true;
    if (is_one_of(text.data, "false", "False", "FALSE"))
        return &value_false;
    return number_is_valid(text) ? value_number(arena, text.data) : NULL;
}

static int refuse_tag(const struct reader *reader, const char *tag)
{
    return error_at(reader->err, here(reader),
                    "the tag %s is not supported; quote a value that starts with !", tag);
}

static int read_scalar(struct subtree *out, struct reader *reader, bool is_key)
{
    const yaml_event_t *event = &reader->event;
    struct bytes text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    const char *tag = (const char *)event->data.scalar.tag;
    bool is_quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    bool is_string = is_key || is_quoted || (tag && strcmp(tag, YAML_STR_TAG) == 0);

    if (tag && !is_one_of(tag, YAML_STR_TAG, YAML_INT_TAG, YAML_FLOAT_TAG) &&
        !is_one_of(tag, YAML_BOOL_TAG, YAML_NULL_TAG, YAML_TIMESTAMP_TAG))
        return refuse_tag(reader, tag);
    if (is_key && !is_quoted && strncmp(text.data, no_break_space, strlen(no_break_space)) == 0)
        return refuse_no_break_space(reader, here(reader));

    const struct value *typed = is_string ? NULL : typed_scalar(reader->arena, text);
    struct value *value = typed ? value_clone(reader->arena, typed) : value_from_bytes(reader->arena, text);

    value->place = here(reader);
    value->is_unquoted = !typed && !is_quoted;
    value->is_template = bytes_contain(text, bytes_of("${"));
    *out = (struct subtree){value, 1, text.length, 0};
    reader->bytes += text.length;
    return 0;
}

static int read_alias(struct subtree *out, struct reader *reader, size_t depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const json_t *index = json_object_get(reader->anchors, name);

    if (!index)
        return error_at(reader->err, here(reader), "there is no anchor &%s before this alias", name);
    if (json_is_null(index))
        return error_at(reader->err, here(reader), "the alias *%s is inside its own anchor", name);
    *out = reader->anchored[json_integer_value(index)];
    reader->nodes += out->nodes;
    reader->bytes += out->bytes;
    if (reader->bytes > DOCUMENT_MAX_BYTES)
        return error_at(reader->err, here(reader),
                        "more than %d MiB of text, counting what aliases stand for",
                        DOCUMENT_MAX_BYTES >> 20);
    if (depth + out->height > VALUE_MAX_DEPTH)
        return error_at(reader->err, here(reader), "nested deeper than %d levels", VALUE_MAX_DEPTH);
    return 0;
}

static int read_node(struct subtree *out, struct reader *reader, size_t depth, bool is_key);

static int read_child(const struct value **out, struct subtree *parent, struct reader *reader, size_t depth,
                      bool is_key)
{
    struct subtree child;

    if (read_node(&child, reader, depth + 1, is_key) < 0)
        return -1;
    parent->nodes += child.nodes;
    parent->bytes += child.bytes;
    if (child.height >= parent->height)
        parent->height = child.height + 1;
    *out = child.value;
    return advance(reader);
}

static int read_list(struct subtree *out, struct reader *reader, size_t depth)
{
    struct value *list = value_list(reader->arena);
    const struct value *item;

    list->place = here(reader);
    *out = (struct subtree){list, 1, 0, 1};
    if (advance(reader) < 0)
        return -1;
    while (reader->event.type != YAML_SEQUENCE_END_EVENT) {
        if (read_child(&item, out, reader, depth, false) < 0)
            return -1;
        value_append(reader->arena, list, item);
    }
    return 0;
}

/* Notes the key in `seen`, and says whether it was new. */
static bool is_new_key(json_t *seen, const struct value *key)
{
    if (json_object_getn(seen, key->text, key->count))
        return false;
    json_object_setn_new_nocheck(seen, key->text, key->count, json_integer(key->place.line));
    return true;
}

static int merge_into(struct value *map, json_t *seen, struct reader *reader, const struct value *merged)
{
    FOR_ITEMS (item, merged)
        if (merge_into(map, seen, reader, item) < 0)
            return -1;
    if (value_is_scalar(merged))
        return error_at(reader->err, merged->place, "<< takes a mapping, or a list of mappings");
    FOR_MEMBERS (member, merged)
        if (is_new_key(seen, member->key))
            value_add(reader->arena, map, member->key, member->value);
    return 0;
}

static int read_members(struct subtree *out, struct value *map, json_t *seen, struct reader *reader,
                        size_t depth)
{
    struct value *merged = value_list(reader->arena);
    const struct value *key, *value;

    while (reader->event.type != YAML_MAPPING_END_EVENT) {
        bool is_plain = reader->event.type == YAML_SCALAR_EVENT &&
                        reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

        if (read_child(&key, out, reader, depth, true) < 0)
            return -1;
        if (!value_is_scalar(key))
            return error_at(reader->err, key->place,
                            "a key must be text; quote a value that starts with { or [");
        if (read_child(&value, out, reader, depth, false) < 0)
            return -1;
        if (is_plain && value_is_text(key, "<<"))
            value_append(reader->arena, merged, value);
        else if (is_new_key(seen, key))
            value_add(reader->arena, map, key, value);
        else
            return error_at(reader->err, key->place, "repeated key \"%s\"; it is also on line %lld",
                            key->text, json_integer_value(json_object_getn(seen, key->text, key->count)));
    }
    return merge_into(map, seen, reader, merged);
}

static int read_map(struct subtree *out, struct reader *reader, size_t depth)
{
    struct value *map = value_map(reader->arena);
    json_t *seen = must_have(json_object());

    map->place = here(reader);
    *out = (struct subtree){map, 1, 0, 1};
    int rc = advance(reader) < 0 ? -1 : read_members(out, map, seen, reader, depth);

    value_index(reader->arena, map);
    json_decref(seen);
    return rc;
}

static int read_collection(struct subtree *out, struct reader *reader, size_t depth)
{
    const yaml_event_t *event = &reader->event;
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    bool is_flow = is_map ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                          : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    const char *tag = (const char *)(is_map ? event->data.mapping_start.tag : event->data.sequence_start.tag);

    if (tag && !is_one_of(tag, YAML_MAP_TAG, YAML_SEQ_TAG, "!"))
        return refuse_tag(reader, tag);
    if (depth >= VALUE_MAX_DEPTH)
        return error_at(reader->err, here(reader), "nested deeper than %d levels", VALUE_MAX_DEPTH);
    reader->flow_depth += is_flow;
    int rc = is_map ? read_map(out, reader, depth) : read_list(out, reader, depth);

    reader->flow_depth -= is_flow;
    return rc;
}

static const yaml_char_t *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return event->data.scalar.anchor;
    return event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                   : event->data.sequence_start.anchor;
}

/* Starts on the node's first event, and stops on its last. */
static int read_node(struct subtree *out, struct reader *reader, size_t depth, bool is_key)
{
    if (reader->event.type == YAML_ALIAS_EVENT && read_alias(out, reader, depth) < 0)
        return -1;
    if (++reader->nodes > DOCUMENT_MAX_NODES)
        return error_at(reader->err, here(reader),
                        "more than %d keys and values, counting what aliases stand for", DOCUMENT_MAX_NODES);
    if (reader->event.type == YAML_ALIAS_EVENT)
        return 0;

    const char *anchor = (const char *)anchor_of(&reader->event);

    if (anchor && reader->anchored_count >= MAX_ANCHORS)
        return error_at(reader->err, here(reader), "more than %d anchors", MAX_ANCHORS);
    if (anchor) {
        anchor = arena_strdup(reader->arena, anchor);
        json_object_set_new(reader->anchors, anchor, json_null());
    }
    if ((reader->event.type == YAML_SCALAR_EVENT ? read_scalar(out, reader, is_key)
                                                 : read_collection(out, reader, depth)) < 0)
        return -1;
    if (anchor) {
        json_object_set_new(reader->anchors, anchor, json_integer((json_int_t)reader->anchored_count));
        ARENA_PUSH(reader->arena, reader->anchored, reader->anchored_count, *out);
    }
    return 0;
}

/* Empty documents, as a stray "---" makes, are passed over. */
static int read_stream(const struct value **out, struct reader *reader)
{
    struct value *nothing = value_clone(reader->arena, &value_null);

    nothing->place = (struct place){reader->source, 1, 1};
    *out = nothing;
    while (advance(reader) == 0) {
        struct subtree root;

        if (reader->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (advance(reader) < 0 || read_node(&root, reader, 0, false) < 0)
            return -1;
        if (root.value->type == VALUE_NULL)
            continue;
        if (*out != nothing)
            return error_at(reader->err, root.value->place,
                            "a second YAML document; give each a file of its own");
        *out = root.value;
    }
    return -1;
}

static int check_directives(const struct source *source, struct error *err)
{
    size_t count = 0;

    for (const char *at = source->text.data; (at = strstr(at, "%TAG")); at++)
        if ((at[strlen("%TAG")] == ' ' || at[strlen("%TAG")] == '\t') && ++count > MAX_TAG_DIRECTIVES)
            return error_at(err, place_in(source, (size_t)(at - source->text.data)),
                            "more than %d %%TAG directives", MAX_TAG_DIRECTIVES);
    return 0;
}

int yaml_tree_parse(const struct value **out, struct arena *arena, const struct source *source,
                    struct error *err)
{
    struct reader reader = {.arena = arena, .source = source, .err = err};

    if (check_directives(source, err) < 0)
        return -1;
    if (!yaml_parser_initialize(&reader.parser))
        return error_set(err, "out of memory");
    reader.anchors = must_have(json_object());
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)source->text.data,
                                 source->text.length);
    int rc = read_stream(out, &reader);

    json_decref(reader.anchors);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return rc;
}
