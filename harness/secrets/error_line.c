/* The file is read loosely from its top, to know which keys the line stands under. */
#include "kontrak/secrets/error_line.h"

#include "kontrak/base/suggest.h"
#include "kontrak/data/value.h"
#include "kontrak/secrets/names.h"
#include "named.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_LINE = 16 << 10, LONGEST_TYPO = 16 }; /* the rest of a line with a secret is left out */

struct key {
    struct bytes name;
    size_t column, brackets;
    bool hides;
};

struct reader {
    struct key keys[VALUE_MAX_DEPTH];
    size_t key_count, brackets;
    bool is_in_block; /* of text, under the last key */
    struct bytes line;
    bool *mask;          /* for the line with the error; NULL before it */
    bool has_hidden;     /* on this line, so that a value with no key may be the rest of a secret */
    bool has_key;        /* of the value that comes next */
    bool is_secret_pair; /* the latest pair's name was a sensitive one */
};

static bool is_one_of(struct bytes name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes_equal(name, bytes_of(names[i])))
            return true;
    return false;
}

/* The error may well be that the name is misspelt. */
static bool is_misspelt_credential(struct bytes name)
{
    static const char *const names[] = {"secret",   "secrets", "client_secret",
                                        "password", "bearer",  "identities"};
    char typed[LONGEST_TYPO + 1] = "";
    struct suggestion suggestion = {.typed = typed};

    if (name.length > LONGEST_TYPO)
        return false;
    memcpy(typed, name.data, name.length);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        suggestion_offer(&suggestion, names[i]);
    return suggestion.best && suggestion.distance <= 1;
}

static bool is_hiding(const struct reader *reader)
{
    return reader->key_count > 0 && reader->keys[reader->key_count - 1].hides;
}

static struct bytes last_key(const struct reader *reader)
{
    return reader->key_count > 0 ? reader->keys[reader->key_count - 1].name : bytes_of("");
}

static bool hides_under(const struct reader *reader, struct bytes name)
{
    /* Under these, a name such as create_session is a label, and says nothing of what it holds. */
    static const char *const of_labels[] = {"operations",  "actions", "states",
                                            "transitions", "capture", "properties"};
    static const char *const readable[] = {"vars", "client_id", "key_id"};

    if (is_one_of(last_key(reader), of_labels, COUNT_OF(of_labels)) ||
        is_one_of(name, readable, COUNT_OF(readable)))
        return false;
    if (reader->is_secret_pair && pair_part_of(name) == PAIR_VALUE)
        return true;
    if (is_hiding(reader))
        return !name_is_descriptive(name);
    return name_is_sensitive(name) || is_misspelt_credential(name);
}

static void hide(struct reader *reader, const char *start, const char *end)
{
    reader->has_hidden = true;
    if (reader->mask)
        memset(reader->mask + (start - reader->line.data), true, (size_t)(end - start));
}

static const char *line_end(const struct reader *reader)
{
    return reader->line.data + reader->line.length;
}

/* From "${" to after its "}"; 0 if that is no plain name. */
static size_t template_length(const char *at)
{
    size_t length = 2;

    if (strncmp(at, "${", 2) != 0)
        return 0;
    while (isalnum((unsigned char)at[length]) || (at[length] && strchr("_.-", at[length])))
        length++;
    return at[length] == '}' ? length + 1 : 0;
}

static bool ends_key(const struct reader *reader, const char *at)
{
    return *at == ':' && (at + 1 == line_end(reader) || strchr(" \t", at[1]));
}

static const char *scalar_end(const struct reader *reader, const char *start, bool may_be_key)
{
    const char *at = start + 1, *end = line_end(reader);

    if (*start == '"' || *start == '\'') {
        while (at < end && *at != *start)
            at += *start == '"' && *at == '\\' && at + 1 < end ? 2 : 1;
        return at < end ? at + 1 : end;
    }
    for (at = start; at < end; at += template_length(at) ? template_length(at) : 1) {
        if (at == start)
            continue;
        if ((may_be_key && ends_key(reader, at)) || (reader->brackets > 0 && strchr(",{}[]", *at)))
            break;
        if (*at == '#' && at[-1] == ' ')
            break;
    }
    return at;
}

static struct bytes unquoted(const char *start, const char *end)
{
    char quote = *start;

    if (quote == '"' || quote == '\'') {
        start++;
        end -= end > start && end[-1] == quote;
    }
    while (end > start && end[-1] == ' ')
        end--;
    return (struct bytes){start, (size_t)(end - start)};
}

/* A key and its value that are not set apart properly, as in bearer:abc, or a credential with its scheme. */
static void hide_within(struct reader *reader, struct bytes value)
{
    const char *end = value.data + value.length, *at = value.data;

    while (at < end && (isalnum((unsigned char)*at) || *at == '_' || *at == '-'))
        at++;
    struct bytes name = {value.data, (size_t)(at - value.data)};
    bool is_scheme = name.length == strlen("bearer") && strncasecmp(name.data, "bearer", name.length) == 0;

    if (at < end && (is_scheme || (!reader->has_key && *at != '/' && name_is_sensitive(name))))
        hide(reader, at + 1, end);
}

static void read_value(struct reader *reader, const char *start, const char *end)
{
    struct bytes value = unquoted(start, end);

    if (reader->has_key && pair_part_of(last_key(reader)) == PAIR_NAME)
        reader->is_secret_pair = name_is_sensitive(value);
    if (*start == '|' || *start == '>')
        reader->is_in_block = true;
    /* What is anchored may be used under any name. */
    if (*start == '&') {
        value.data = start + strcspn(start, " \r\n");
        value.length = value.data < end ? (size_t)(end - value.data) : 0;
    }
    if (*start == '&' || is_hiding(reader) || (reader->has_hidden && !reader->has_key))
        hide(reader, value.data, value.data + value.length);
    else
        hide_within(reader, value);
    reader->has_key = false;
}

static const char *read_scalar(struct reader *reader, const char *start)
{
    bool may_be_key = !reader->has_key || (reader->brackets == 0 && !is_hiding(reader));
    const char *end = scalar_end(reader, start, may_be_key), *next = end + strspn(end, " \t");

    if (!may_be_key || *next != ':') {
        read_value(reader, start, end);
        return end;
    }
    struct bytes name = unquoted(start, end);
    struct key key = {name, (size_t)(start - reader->line.data), reader->brackets, hides_under(reader, name)};

    if (pair_part_of(name) == PAIR_VALUE)
        reader->is_secret_pair = false;
    if (reader->key_count < COUNT_OF(reader->keys))
        reader->keys[reader->key_count++] = key;
    reader->has_key = true;
    return next + 1;
}

static void read_punctuation(struct reader *reader, char mark)
{
    reader->has_key = false;
    if (mark == '{' || mark == '[') {
        reader->brackets++;
        return;
    }
    while (reader->key_count > 0 && reader->keys[reader->key_count - 1].brackets >= reader->brackets)
        reader->key_count--;
    if (mark != ',')
        reader->brackets--;
}

static void read_line(struct reader *reader)
{
    const char *at = reader->line.data, *end = line_end(reader);
    /* A list's dash counts as indentation, since it may stand right under its key. */
    size_t indent = strspn(at, " \t-");

    reader->has_hidden = reader->has_key = false;
    if (indent == reader->line.length || at[indent] == '#')
        return;
    while (reader->brackets == 0 && reader->key_count > 0 &&
           reader->keys[reader->key_count - 1].column >= indent) {
        reader->key_count--;
        reader->is_in_block = false;
    }
    if (reader->is_in_block) {
        if (is_hiding(reader))
            hide(reader, at + indent, end);
        return;
    }
    for (at += indent; at < end; at += strspn(at, " \t")) {
        size_t anchor = *at == '&' ? strcspn(at, " \r\n") : 0;

        if (*at == '#')
            break;
        if (anchor && strchr("{[", at[anchor + strspn(at + anchor, " ")]))
            at += anchor;
        else if (*at == '{' || *at == '[' || (reader->brackets > 0 && strchr(",}]", *at)))
            read_punctuation(reader, *at++);
        else
            at = read_scalar(reader, at);
    }
    if (at < end && reader->has_hidden)
        hide(reader, at + 1, end);
}

static void hide_in_text(const struct named_value *found, void *argument)
{
    /* Keys of the file itself have been dealt with. */
    if (found->escape == '%' || found->escape == '\0')
        hide(argument, found->value.data, found->value.data + found->value.length);
}

/* One star for each character, so that the caret stays right. A template holds no secret. */
static void add_masked(struct buffer *out, struct bytes line, const bool *mask)
{
    for (size_t at = 0; at < line.length && at < LONGEST_LINE;) {
        size_t kept = template_length(line.data + at);

        if (kept == 0 && (!mask[at] || line.data[at] == ' '))
            kept = 1;
        buffer_add(out, line.data + at, kept);
        if (kept == 0 && ((unsigned char)line.data[at] & 0xc0) != 0x80)
            buffer_add_char(out, '*');
        at += kept ? kept : 1;
    }
}

void error_line_mask(struct arena *arena, struct error *err)
{
    const struct source *source = err->place.source;

    if (!source || err->place.line == 0)
        return;
    struct reader *reader = ARENA_NEW(arena, struct reader);
    /* A source's text ends in a NUL. */
    const char *at = source->text.data;

    for (unsigned number = 1; !reader->mask; number++) {
        reader->line = (struct bytes){at, strcspn(at, "\r\n")};
        if (number == err->place.line)
            reader->mask = arena_alloc(arena, reader->line.length + 1);
        read_line(reader);
        at = line_end(reader);
        at += strncmp(at, "\r\n", 2) == 0 ? 2 : *at != '\0';
    }
    named_values_find(reader->line, hide_in_text, reader);
    if (!memchr(reader->mask, true, reader->line.length))
        return;
    struct source *masked = ARENA_NEW(arena, struct source);
    struct buffer text = buffer_new(arena);

    buffer_add(&text, source->text.data, (size_t)(reader->line.data - source->text.data));
    add_masked(&text, reader->line, reader->mask);
    *masked = (struct source){source->path, buffer_bytes(&text)};
    err->place.source = masked;
}
