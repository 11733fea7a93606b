/* The body of a curl command as a tree, going by its headers: JSON, a form, or the parts of a multipart form.
 */
#include "curl_command.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"
#include "kontrak/draft/words.h"

#include <string.h>
#include <unistd.h>

enum { MAX_PARTS = 200 };

const char *curl_header(const struct curl_command *command, const char *name)
{
    return value_text(value_get_caseless(command->headers, name));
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

/* As curl guesses it. */
static const char *type_by_name(const char *file)
{
    static const struct {
        const char *ending, *type;
    } known[] = {{".gif", "image/gif"},      {".jpg", "image/jpeg"},    {".jpeg", "image/jpeg"},
                 {".png", "image/png"},      {".svg", "image/svg+xml"}, {".txt", "text/plain"},
                 {".htm", "text/html"},      {".html", "text/html"},    {".pdf", "application/pdf"},
                 {".xml", "application/xml"}};
    const char *ending = strrchr(file, '.');

    for (size_t i = 0; ending && i < COUNT_OF(known); i++)
        if (strcasecmp(ending, known[i].ending) == 0)
            return known[i].type;
    return "application/octet-stream";
}

static const struct value *file_part(struct arena *arena, const char *file, bool is_path, const char *type)
{
    struct value *part = value_map(arena);

    if (is_path)
        value_set(arena, part, "file", value_string(arena, file));
    if (!type || !text_is_one_line(bytes_of(type)) || !strchr(type, '/'))
        type = type_by_name(file);
    value_set(arena, part, "type", value_string(arena, type));
    return part;
}

static int add_part(struct curl_command *command, const char *name, const struct value *part,
                    struct place place, struct error *err)
{
    struct arena *arena = command->arena;
    struct value *texts = command->body ? value_clone(arena, command->body) : value_map(arena);

    if (value_get(texts, name) || value_get(command->files, name))
        return shell_error(err, place,
                           "two parts have one name, which a contract cannot say; keep one of them");
    if (texts->count + command->files->count == MAX_PARTS)
        return shell_error(err, place, "this body has too many parts for a contract");
    value_set(arena, value_is_scalar(part) ? texts : command->files, name, part);
    command->body_key = "multipart";
    command->body = texts;
    return 0;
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

int curl_part_read(struct curl_command *command, const struct value *argument, bool is_literal,
                   struct error *err)
{
    struct arena *arena = command->arena;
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
    if (!is_file)
        return add_part(command, name, value_string(arena, text), argument->place, err);
    /* API clients write a placeholder such as /path/to/file. */
    bool is_path = strstr(text, MARK_OPEN) || access(text, R_OK) == 0;

    return add_part(command, name, file_part(arena, text, is_path, parameter_of(arena, content, "type")),
                    argument->place, err);
}

/* One part as a browser sent it. It does not say where a file came from. */
static int add_sent_part(struct curl_command *command, char *text, struct error *err)
{
    struct arena *arena = command->arena;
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
        return 0;
    if (file)
        return add_part(command, name, file_part(arena, file, false, type), command->place, err);
    size_t length = text ? strlen(text) : 0;

    if (length > 0 && text[length - 1] == '\n')
        length--;
    if (length > 0 && text[length - 1] == '\r')
        length--;
    return add_part(command, name, value_string(arena, arena_copy(arena, text ? text : "", length)),
                    command->place, err);
}

static int read_sent_parts(struct curl_command *command, struct bytes data, const char *boundary,
                           struct error *err)
{
    const char *line = arena_printf(command->arena, "--%s", boundary), *end = data.data + data.length;
    const char *at = memmem(data.data, data.length, line, strlen(line));

    while (at) {
        const char *start = at + strlen(line);

        at = memmem(start, (size_t)(end - start), line, strlen(line));
        if (at && add_sent_part(command, arena_copy(command->arena, start, (size_t)(at - start)), err) < 0)
            return -1;
    }
    if (!command->body)
        return shell_error(err, command->place,
                           "the multipart body of this command has no parts; write each as -F name=text");
    return 0;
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
    if (boundary && *boundary && text_mentions(type, "multipart/form-data"))
        return read_sent_parts(command, data, boundary, err);
    if (first == '{' || first == '[' || text_mentions(type, "json")) {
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
