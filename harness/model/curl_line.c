#include "curl_line.h"

#include "kontrak/base/character.h"
#include "kontrak/model/evidence.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_BODY = 64 * 1024 };

/* The length of the character at `at` if it can be shown as it is, else 0. */
static size_t showable_length(struct bytes text, size_t at)
{
    struct character character = character_at(text, at);
    bool may_command_ci = character.code == '#' && at > 0 && text.data[at - 1] == '#';

    return character.is_showable && !may_command_ci ? character.length : 0;
}

static bool is_showable(struct bytes text)
{
    for (size_t at = 0, length; at < text.length; at += length) {
        length = showable_length(text, at);
        if (length == 0)
            return false;
    }
    return true;
}

static bool needs_quotes(struct bytes word)
{
    for (size_t i = 0; i < word.length; i++)
        if (!isalnum((unsigned char)word.data[i]) && !strchr("-_./:,+@", word.data[i]))
            return true;
    return word.length == 0;
}

/* A command that prints the bytes. */
static void add_printf(struct buffer *out, struct bytes text)
{
    buffer_add_string(out, "printf '");
    for (size_t at = 0, length; at < text.length; at += length ? length : 1) {
        char c = text.data[at];

        length = showable_length(text, at);
        if (c == '\n')
            buffer_add_string(out, "\\n");
        else if (c == '\\')
            buffer_add_string(out, "\\\\");
        else if (length == 0 || c == '\'' || c == '%' || (c == '-' && at == 0))
            buffer_printf(out, "\\%03o", (unsigned char)c);
        else
            buffer_add(out, text.data + at, length);
    }
    buffer_add_char(out, '\'');
}

static void add_substitution(struct buffer *out, struct bytes word)
{
    buffer_add_string(out, "\"$(");
    add_printf(out, word);
    buffer_add_char(out, ')');
    /* A substitution drops final newlines. A shell starts with one as the third character of IFS. */
    for (size_t end = word.length; end > 0 && word.data[end - 1] == '\n'; end--)
        buffer_add_string(out, "${IFS#??}");
    buffer_add_char(out, '"');
}

void shell_quote(struct buffer *out, struct bytes word)
{
    if (!is_showable(word)) {
        add_substitution(out, word);
    } else if (!needs_quotes(word)) {
        buffer_add(out, word.data, word.length);
    } else {
        buffer_add_char(out, '\'');
        for (size_t i = 0; i < word.length; i++) {
            if (word.data[i] == '\'')
                buffer_add_string(out, "'\\'");
            buffer_add_char(out, word.data[i]);
        }
        buffer_add_char(out, '\'');
    }
}

static void add_option(struct buffer *out, const char *option, const char *value)
{
    buffer_printf(out, " %s ", option);
    shell_quote(out, bytes_of(value));
}

static void add_headers(struct buffer *out, const struct message *request, bool has_body)
{
    static const struct {
        const char *name;
        bool needs_body;
    } curl_adds[] = {{"User-Agent", false}, {"Accept", false}, {"Content-Type", true}, {"Expect", true}};

    for (size_t i = 0; i < request->header_count; i++) {
        const char *name = request->headers[i].name, *value = request->headers[i].value;

        /* curl counts the body, whose length redaction may have changed. It takes @NAME as a file to read. */
        if ((has_body && strcasecmp(name, "Content-Length") == 0) || name[0] == '@')
            continue;
        if (value[strspn(value, " \t")] == '\0')
            add_option(out, "-H", arena_printf(out->arena, "%s;", name));
        else
            add_option(out, "-H", arena_printf(out->arena, "%s: %s", name, value));
    }
    for (size_t i = 0; i < COUNT_OF(curl_adds); i++)
        if ((has_body || !curl_adds[i].needs_body) && !message_header(out->arena, request, curl_adds[i].name))
            buffer_printf(out, " -H %s:", curl_adds[i].name);
}

const char *curl_line(struct arena *arena, const char *method, const char *url, const struct message *request,
                      bool has_body)
{
    struct buffer out = buffer_new(arena);
    struct bytes body = request->body;
    bool is_too_long = has_body && (body.length > LONGEST_BODY || request->left_out > 0);
    bool is_piped = has_body && !is_too_long && (body.data[0] == '@' || !is_showable(body));

    if (is_piped) {
        add_printf(&out, body);
        buffer_add_string(&out, " | ");
    }
    buffer_add_string(&out, "curl --globoff --path-as-is");
    if (!has_body && strcmp(method, "HEAD") == 0)
        buffer_add_string(&out, " --head");
    else if (has_body || strcmp(method, "GET") != 0)
        add_option(&out, "-X", method);
    add_option(&out, "--url", url);
    add_headers(&out, request, has_body);
    if (is_too_long)
        buffer_add_string(&out, " --data-binary @- <request-body");
    else if (has_body)
        add_option(&out, "--data-binary", is_piped ? "@-" : body.data);
    return out.data;
}
