#include "yaml_writer.h"

#include "kontrak/base/character.h"
#include "kontrak/data/document.h"
#include "kontrak/draft/words.h"

#include <ctype.h>
#include <string.h>

/* YAML takes a key of 1024 characters at most, unless a ? announces it. An escape is up to ten of them. */
enum { MAX_FLOW_LENGTH = 60, MAX_COMMENT_LENGTH = 400, MAX_SIMPLE_KEY = 100 };

const struct value *tree_of(struct arena *arena, const char *yaml)
{
    const struct value *tree;
    struct error unused;

    return document_parse(&tree, arena, "stub", bytes_of(yaml), &unused) < 0 ? &value_null : tree;
}

static bool is_plain(struct bytes text, bool in_flow)
{
    static const char *const keywords[] = {"null", "true", "false", "yes", "no", "on", "off"};
    const char *marks = in_flow || strchr(text.data, ' ') ? "_-./$ " : "_-./${}[]()*#@~%";

    for (size_t i = 0; i < text.length; i++)
        if (!isalnum((unsigned char)text.data[i]) && !(text.data[i] && strchr(marks, text.data[i])))
            return false;
    if (text.length == 0 || text.data[text.length - 1] == ' ')
        return false;
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcasecmp(text.data, keywords[i]) == 0)
            return false;
    return isalpha((unsigned char)*text.data) || strchr("/$_", *text.data);
}

static void add_scalar(struct buffer *out, const struct value *scalar, bool in_flow)
{
    struct bytes text = value_bytes(scalar);
    const char *quote = scalar->type != VALUE_STRING || is_plain(text, in_flow) ? "" : "\"";

    buffer_add_string(out, quote);
    for (size_t at = 0; at < text.length;) {
        struct character character = character_at(text, at);

        if (character.code == '"' || character.code == '\\')
            buffer_add_char(out, '\\');
        if (character.code == '$' && text.data[at + 1] == '{' && !scalar->is_template)
            buffer_add_char(out, '$');
        if (character.is_showable)
            buffer_add(out, text.data + at, character.length);
        else if (character.code == '\n')
            buffer_add_string(out, "\\n");
        else
            buffer_printf(out, character.code > 0xffff ? "\\U%08x" : "\\u%04x", character.code);
        at += character.length;
    }
    buffer_add_string(out, quote);
}

static void add_flow(struct buffer *out, const struct value *value)
{
    const char *separator = "";

    if (value_is_scalar(value)) {
        add_scalar(out, value, true);
        return;
    }
    buffer_add_char(out, value->type == VALUE_LIST ? '[' : '{');
    FOR_ITEMS (item, value) {
        buffer_add_string(out, separator);
        add_flow(out, item);
        separator = ", ";
    }
    FOR_MEMBERS (member, value) {
        buffer_printf(out, "%s%s", separator, member->key->count > MAX_SIMPLE_KEY ? "? " : "");
        add_scalar(out, member->key, true);
        buffer_add_string(out, ": ");
        add_flow(out, member->value);
        separator = ", ";
    }
    buffer_add_char(out, value->type == VALUE_LIST ? ']' : '}');
}

static void add_indent(struct buffer *out, size_t depth)
{
    buffer_printf(out, "%*s", (int)depth * 2, "");
}

/* A scalar, or a short run of them. */
static bool fits_a_line(struct arena *arena, const struct value *value)
{
    struct buffer line = buffer_new(arena);

    FOR_ITEMS (item, value)
        if (!value_is_scalar(item))
            return false;
    FOR_MEMBERS (member, value)
        if (!value_is_scalar(member->value))
            return false;
    add_flow(&line, value);
    return value_is_scalar(value) || line.length <= MAX_FLOW_LENGTH;
}

static void add_member(struct buffer *out, const struct value *key, const struct value *value, size_t depth);

/* The first line is already indented. */
static void add_block(struct buffer *out, const struct value *value, size_t depth)
{
    if (fits_a_line(out->arena, value)) {
        if (value_is_scalar(value))
            add_scalar(out, value, false);
        else
            add_flow(out, value);
        buffer_add_char(out, '\n');
        return;
    }
    for (size_t i = 0; i < value->count; i++) {
        add_indent(out, i > 0 ? depth : 0);
        if (value->type == VALUE_MAP) {
            add_member(out, value->members[i].key, value->members[i].value, depth);
        } else {
            buffer_add_string(out, "- ");
            add_block(out, value->items[i], depth + 1);
        }
    }
}

static void add_member(struct buffer *out, const struct value *key, const struct value *value, size_t depth)
{
    bool is_long = key->count > MAX_SIMPLE_KEY;

    if (is_long)
        buffer_add_string(out, "? ");
    add_scalar(out, key, false);
    if (is_long) {
        buffer_add_char(out, '\n');
        add_indent(out, depth);
    }
    if (fits_a_line(out->arena, value)) {
        buffer_add_string(out, ": ");
    } else {
        buffer_add_string(out, ":\n");
        add_indent(out, depth + 1);
    }
    add_block(out, value, depth + 1);
}

struct yaml_writer yaml_writer_new(struct arena *arena)
{
    return (struct yaml_writer){.text = buffer_new(arena), .entries = value_list(arena)};
}

void yaml_writer_gap(struct yaml_writer *writer)
{
    if (!text_ends_with(writer->text.data, "\n\n"))
        buffer_add_char(&writer->text, '\n');
}

void yaml_writer_comment(struct yaml_writer *writer, const char *format, ...)
{
    struct arena *arena = writer->text.arena;
    va_list arguments;

    va_start(arguments, format);
    struct bytes text = bytes_of(arena_vprintf(arena, format, arguments));

    va_end(arguments);
    add_indent(&writer->text, writer->depth);
    buffer_printf(&writer->text, "# %s\n", text_on_one_line(arena, text, MAX_COMMENT_LENGTH));
}

void yaml_writer_open(struct yaml_writer *writer, const char *key)
{
    add_indent(&writer->text, writer->depth++);
    add_scalar(&writer->text, value_string(writer->text.arena, key), false);
    buffer_add_string(&writer->text, ":\n");
}

void yaml_writer_close(struct yaml_writer *writer)
{
    writer->depth--;
}

void yaml_writer_entry(struct yaml_writer *writer, const char *key, const struct value *value)
{
    if (!value)
        return;
    value_append(writer->text.arena, writer->entries, value);
    add_indent(&writer->text, writer->depth);
    add_member(&writer->text, value_string(writer->text.arena, key), value, writer->depth);
}

void yaml_writer_stub(struct yaml_writer *writer, const char *hint, const char *key,
                      const struct value *value)
{
    yaml_writer_comment(writer, "%s", hint);
    add_indent(&writer->text, writer->depth);
    buffer_printf(&writer->text, "#%s: ", key);
    add_flow(&writer->text, value);
    buffer_add_char(&writer->text, '\n');
}
