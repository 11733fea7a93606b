#include "sheet.h"

#include "kontrak/base/character.h"
#include "kontrak/data/document.h"
#include "words.h"

#include <ctype.h>
#include <string.h>

/* YAML takes a key of 1024 characters at most, unless a ? announces it. An escape is up to ten of them. */
enum { MAX_FLOW_LENGTH = 60, MAX_COMMENT_LENGTH = 400, MAX_SIMPLE_KEY = 100 };

struct value *template_of(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    struct value *template = value_string(arena, arena_vprintf(arena, format, arguments));

    va_end(arguments);
    template->is_template = true;
    return template;
}

const char *template_literal(struct arena *arena, const char *text)
{
    struct buffer literal = buffer_new(arena);

    for (; *text; text++)
        buffer_printf(&literal, "%s%c", text[0] == '$' && text[1] == '{' ? "$" : "", *text);
    return literal.data;
}

struct value *pair_of(struct arena *arena, const char *key, const struct value *value)
{
    struct value *map = value_map(arena);

    value_set(arena, map, key, value);
    return map;
}

const struct value *tree_of(struct arena *arena, const char *yaml)
{
    const struct value *tree;
    struct error unused;

    return document_parse(&tree, arena, "stub", bytes_of(yaml), &unused) < 0 ? &value_null : tree;
}

static bool is_plain(struct bytes text, bool in_flow)
{
    const char *marks = in_flow || strchr(text.data, ' ') ? "_-./$ " : "_-./${}[]()*#@~%";

    for (size_t i = 0; i < text.length; i++)
        if (!isalnum((unsigned char)text.data[i]) && !(text.data[i] && strchr(marks, text.data[i])))
            return false;
    if (text.length == 0 || text.data[text.length - 1] == ' ')
        return false;
    for (const char *const *word =
             (const char *const[]){"null", "true", "false", "yes", "no", "on", "off", NULL};
         *word; word++)
        if (strcasecmp(text.data, *word) == 0)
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
        value_is_scalar(value) ? add_scalar(out, value, false) : add_flow(out, value);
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
    bool is_long = key->count > MAX_SIMPLE_KEY, is_inline = fits_a_line(out->arena, value);

    buffer_add_string(out, is_long ? "? " : "");
    add_scalar(out, key, false);
    buffer_add_string(out, is_long ? "\n" : "");
    add_indent(out, is_long ? depth : 0);
    buffer_add_string(out, is_inline ? ": " : ":\n");
    add_indent(out, is_inline ? 0 : depth + 1);
    add_block(out, value, depth + 1);
}

struct sheet sheet_new(struct arena *arena)
{
    return (struct sheet){.text = buffer_new(arena), .entries = value_list(arena)};
}

void sheet_gap(struct sheet *sheet)
{
    if (!text_ends_with(sheet->text.data, "\n\n"))
        buffer_add_char(&sheet->text, '\n');
}

void sheet_comment(struct sheet *sheet, const char *format, ...)
{
    va_list arguments;
    size_t at = 0;

    va_start(arguments, format);
    struct bytes text = bytes_of(arena_vprintf(sheet->text.arena, format, arguments));

    va_end(arguments);
    add_indent(&sheet->text, sheet->depth);
    buffer_add_string(&sheet->text, "# ");
    while (at < text.length && at < MAX_COMMENT_LENGTH) {
        struct character character = character_at(text, at);

        buffer_add(&sheet->text, character.is_showable ? text.data + at : " ",
                   character.is_showable ? character.length : 1);
        at += character.length;
    }
    while (sheet->text.data[sheet->text.length - 1] == ' ')
        sheet->text.length--;
    buffer_add_string(&sheet->text, at < text.length ? "...\n" : "\n");
}

void sheet_open(struct sheet *sheet, const char *key)
{
    add_indent(&sheet->text, sheet->depth++);
    add_scalar(&sheet->text, value_string(sheet->text.arena, key), false);
    buffer_add_string(&sheet->text, ":\n");
}

void sheet_close(struct sheet *sheet)
{
    sheet->depth--;
}

void sheet_entry(struct sheet *sheet, const char *key, const struct value *value)
{
    if (!value)
        return;
    value_append(sheet->text.arena, sheet->entries, value);
    add_indent(&sheet->text, sheet->depth);
    add_member(&sheet->text, value_string(sheet->text.arena, key), value, sheet->depth);
}

void sheet_stub(struct sheet *sheet, const char *hint, const char *key, const struct value *value)
{
    sheet_comment(sheet, "%s", hint);
    add_indent(&sheet->text, sheet->depth);
    buffer_printf(&sheet->text, "#%s: ", key);
    add_flow(&sheet->text, value);
    buffer_add_char(&sheet->text, '\n');
}
