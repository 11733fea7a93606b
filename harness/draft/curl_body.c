/* The body of a curl command as a tree, going by its headers: JSON, a form, or the parts of a multipart form.
 */
#include "curl_command.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"
#include "kontrak/draft/words.h"
#include "yaml_writer.h"

#include <string.h>

const char *curl_header(const struct curl_command *command, const char *name)
{
    FOR_MEMBERS (header, command->headers)
        if (strcasecmp(header->key->text, name) == 0)
            return header->value->text;
    return NULL;
}

void pairs_add(struct arena *arena, struct value *pairs, const char *encoded)
{
    char *rest = arena_strdup(arena, encoded);

    for (char *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");

        if (*name)
            value_add(arena, pairs, value_from_bytes(arena, percent_decode(arena, bytes_of(name))),
                      value_from_bytes(arena, percent_decode(arena, bytes_of(value ? value : ""))));
    }
}

/* The value of `name=` among the parameters of a header, with or without quotes; or NULL. */
static const char *parameter_of(struct arena *arena, const char *header, const char *name)
{
    for (const char *at = strchr(header, ';'); at; at = strchr(at, ';')) {
        at += 1 + strspn(at + 1, " ");
        if (strncasecmp(at, name, strlen(name)) != 0 || at[strlen(name)] != '=')
            continue;
        at += strlen(name) + 1;
        if (*at == '"')
            return arena_copy(arena, at + 1, strcspn(at + 1, "\""));
        return arena_copy(arena, at, strcspn(at, ";\r\n"));
    }
    return NULL;
}

static const struct value *file_part(struct arena *arena, const char *path, const char *type)
{
    struct value *part = pair_of(arena, "file", value_string(arena, path));

    if (type && *type)
        value_set(arena, part, "type", value_string(arena, type));
    return part;
}

/* As Postman writes each value. */
static const char *unquoted(struct arena *arena, const char *text)
{
    struct buffer plain = buffer_new(arena);

    for (text++; *text && *text != '"'; text++) {
        if (*text == '\\' && (text[1] == '"' || text[1] == '\\'))
            text++;
        buffer_add_char(&plain, *text);
    }
    return plain.data;
}

int curl_part_read(struct value *parts, struct arena *arena, const struct value *argument, bool is_literal,
                   struct error *err)
{
    char *content = arena_strdup(arena, argument->text);
    const char *name = strsep(&content, "=");

    if (!content || !*name)
        return shell_error(err, argument->place, "a part is written as name=text or name=@file");
    if (*content == '<' && !is_literal)
        return shell_error(err, argument->place, "this part's text comes from a file; put it in the command");
    bool is_file = !is_literal && *content == '@';
    const char *text = is_file ? content + 1 : content;

    if (!is_literal)
        text = *text == '"' ? unquoted(arena, text) : arena_copy(arena, text, strcspn(text, ";"));
    value_set(arena, parts, name,
              is_file ? file_part(arena, text, parameter_of(arena, content, "type"))
                      : value_string(arena, text));
    return 0;
}

/* One part as a browser sent it. Of a file, only the name is kept. */
static void add_sent_part(struct value *parts, struct arena *arena, char *text)
{
    const char *name = NULL, *file = NULL, *type = NULL;

    strsep(&text, "\n");
    for (const char *line; (line = strsep(&text, "\n")) && line[strspn(line, "\r")];) {
        if (strncasecmp(line, "Content-Disposition:", strlen("Content-Disposition:")) == 0) {
            name = parameter_of(arena, line, "name");
            file = parameter_of(arena, line, "filename");
        } else if (strncasecmp(line, "Content-Type: ", strlen("Content-Type: ")) == 0) {
            line += strlen("Content-Type: ");
            type = arena_copy(arena, line, strcspn(line, "\r"));
        }
    }
    if (!name || !*name || (file && !*file))
        return;
    size_t length = text ? strlen(text) : 0;

    if (length > 0 && text[length - 1] == '\n')
        length--;
    if (length > 0 && text[length - 1] == '\r')
        length--;
    value_set(arena, parts, name,
              file ? file_part(arena, file, type)
                   : value_string(arena, arena_copy(arena, text ? text : "", length)));
}

static const struct value *sent_parts(struct arena *arena, struct bytes data, const char *boundary)
{
    const char *line = arena_printf(arena, "--%s", boundary), *end = data.data + data.length;
    const char *at = memmem(data.data, data.length, line, strlen(line));
    struct value *parts = value_map(arena);

    while (at && parts->count <= MAX_CURL_FIELDS) {
        const char *start = at + strlen(line);

        at = memmem(start, (size_t)(end - start), line, strlen(line));
        if (at)
            add_sent_part(parts, arena, arena_copy(arena, start, (size_t)(at - start)));
    }
    return parts;
}

int curl_body_read(struct curl_command *command, struct bytes data, struct error *err)
{
    struct arena *arena = command->arena;
    const char *type = curl_header(command, "Content-Type");
    const char *boundary = type ? parameter_of(arena, type, "boundary") : NULL;
    char first = data.data[strspn(data.data, " \t\r\n")];
    struct error problem;

    if (data.length == 0)
        return 0;
    if (boundary && *boundary && text_mentions(type, "multipart/form-data")) {
        command->body_key = "multipart";
        command->body = sent_parts(arena, data, boundary);
    } else if (first == '{' || first == '[' || text_mentions(type, "json")) {
        command->body_key = "json";
        if (json_read(&command->body, arena, data, &problem) < 0)
            return shell_error(
                err, command->place,
                arena_printf(arena, "the body of this command is not valid JSON, at its line %u, column %u",
                             problem.place.line, problem.place.column));
    } else if ((!type || text_mentions(type, "x-www-form-urlencoded")) && first != '<' &&
               strchr(data.data, '=')) {
        struct value *fields = value_map(arena);

        pairs_add(arena, fields, data.data);
        command->body_key = "form";
        command->body = fields;
    } else {
        return shell_error(err, command->place,
                           "the body of this command is neither JSON nor a form; write the "
                           "contract by hand, from kontrak init");
    }
    return 0;
}
