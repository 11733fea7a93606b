#include "kontrak/data/json.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST_DESCRIPTION = 128 << 10 };

void json_escape(struct buffer *out, struct bytes text)
{
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    size_t copied = 0;

    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)text.data[i];

        if (c >= ' ' && c != '"' && c != '\\')
            continue;

        const char *known = c ? strchr(special, c) : NULL;

        buffer_add(out, text.data + copied, i - copied);
        copied = i + 1;
        if (known)
            buffer_printf(out, "\\%c", letters[known - special]);
        else
            buffer_printf(out, "\\u%04x", c);
    }
    buffer_add(out, text.data + copied, text.length - copied);
}

static void write_string(struct buffer *out, struct bytes text, bool odd)
{
    buffer_add_char(out, '"');
    if (odd && text.length > 0 && isalnum((unsigned char)text.data[0])) {
        buffer_printf(out, "\\u%04X", (unsigned)text.data[0]);
        text = (struct bytes){text.data + 1, text.length - 1};
    }
    json_escape(out, text);
    buffer_add_char(out, '"');
}

static void write_break(struct buffer *out, enum json_style style, int depth)
{
    if (style == JSON_STYLE_INDENTED)
        buffer_printf(out, "\n%*s", depth * 2, "");
    else if (style != JSON_STYLE_COMPACT)
        buffer_add_string(out, "\n \t ");
}

static const char *colon_of(enum json_style style)
{
    if (style == JSON_STYLE_COMPACT)
        return ":";
    return style == JSON_STYLE_INDENTED ? ": " : " :  ";
}

static struct bytes head_of(const struct value *scalar, size_t longest)
{
    return (struct bytes){scalar->text, scalar->count < longest ? scalar->count : longest};
}

static void write_value(struct buffer *out, const struct value *value, enum json_style style, int depth,
                        size_t longest)
{
    bool is_map = value->type == VALUE_MAP;

    if (value->type == VALUE_STRING) {
        write_string(out, head_of(value, longest), style == JSON_STYLE_ODD);
        return;
    }
    if (value_is_scalar(value)) {
        buffer_add(out, value->text, head_of(value, longest).length);
        return;
    }
    buffer_add_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < value->count && out->length < longest; i++) {
        if (i > 0)
            buffer_add_char(out, ',');
        write_break(out, style, depth + 1);
        if (is_map) {
            write_string(out, head_of(value->members[i].key, longest), false);
            buffer_add_string(out, colon_of(style));
        }
        write_value(out, is_map ? value->members[i].value : value->items[i], style, depth + 1, longest);
    }
    if (value->count > 0)
        write_break(out, style, depth);
    buffer_add_char(out, is_map ? '}' : ']');
}

void json_write(struct buffer *out, const struct value *value, enum json_style style)
{
    write_value(out, value, style, 0, SIZE_MAX);
}

const char *json_text(struct arena *arena, const struct value *value)
{
    struct buffer out = buffer_new(arena);

    json_write(&out, value, JSON_STYLE_COMPACT);
    return out.data;
}

const char *json_describe(struct arena *arena, const struct value *value)
{
    if (!value)
        return "nothing";
    struct buffer out = buffer_new(arena);

    write_value(&out, value, JSON_STYLE_COMPACT, 0, LONGEST_DESCRIPTION);
    return out.data;
}
