#include "curl_command.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/document.h"
#include "kontrak/draft/words.h"

#include <string.h>

enum { MAX_BYTES = 1 << 20, MAX_WORDS = 2000 };

enum effect {
    /* These take no argument. */
    IGNORED,
    INSECURE,
    AS_GET,
    HEAD,
    REFUSED,
    /* These take one. */
    IGNORED_ARGUMENT,
    URL,
    URL_QUERY,
    METHOD,
    HEADER,
    COOKIE,
    USER,
    BEARER,
    SIGV4,
    TLS_FILE,
    DATA,
    DATA_RAW,
    DATA_ENCODED,
    JSON,
    PART,
    PART_LITERAL,
};

static const struct {
    enum effect effect;
    const char *names;
} options[] = {
    {IGNORED,
     "-s --silent -S --show-error -v --verbose -i --include --show-headers -L --location --location-trusted "
     "--compressed -f --fail --fail-with-body -g --globoff -N --no-buffer -# --progress-bar "
     "--no-progress-meter -0 --http1.0 --http1.1 --http2 --http2-prior-knowledge --http3 -4 --ipv4 -6 --ipv6 "
     "--basic --path-as-is -O --remote-name -J -q --disable --post301 --post302 --post303 --tlsv1.2 "
     "--tlsv1.3 "
     "--ssl-no-revoke --no-keepalive --retry-all-errors"},
    {IGNORED_ARGUMENT,
     "-A --user-agent -e --referer -o --output -w --write-out -m --max-time --connect-timeout "
     "--max-redirs --retry --retry-delay --retry-max-time -c --cookie-jar -D --dump-header --trace "
     "--trace-ascii --limit-rate --noproxy"},
    /* Each changes where the request goes or what it carries, in a way that a contract cannot say. */
    {REFUSED, "-x --proxy --resolve --connect-to --unix-socket -K --config -T --upload-file --digest --ntlm "
              "--negotiate --anyauth -n --netrc --netrc-file -: --next"},
    {INSECURE, "-k --insecure"},
    {AS_GET, "-G --get"},
    {HEAD, "-I --head"},
    {URL, "--url"},
    {URL_QUERY, "--url-query"},
    {METHOD, "-X --request"},
    {HEADER, "-H --header"},
    {COOKIE, "-b --cookie"},
    {USER, "-u --user"},
    {BEARER, "--oauth2-bearer"},
    {SIGV4, "--aws-sigv4"},
    {TLS_FILE, "--cacert -E --cert --key"},
    {DATA, "-d --data --data-ascii --data-binary"},
    {DATA_RAW, "--data-raw"},
    {DATA_ENCODED, "--data-urlencode"},
    {JSON, "--json"},
    {PART, "-F --form"},
    {PART_LITERAL, "--form-string"},
};

struct parser {
    struct curl_command *command;
    struct arena *arena;
    const struct value *url;
    struct buffer data;
    bool has_data, is_json, is_get;
    struct error *err;
};

static void add_header(struct parser *parser, const char *name, const char *value)
{
    FOR_MEMBERS (header, parser->command->headers) {
        if (strcasecmp(header->key->text, name) != 0)
            continue;
        name = header->key->text;
        value = arena_printf(parser->arena, "%s%s %s", header->value->text,
                             strcasecmp(name, "Cookie") ? "," : ";", value);
    }
    value_set(parser->arena, parser->command->headers, name, value_string(parser->arena, value));
}

/* "Name:" only takes away a header of curl's own, and "Name;" sends an empty one. */
static int read_header(struct parser *parser, const struct value *argument)
{
    const char *text = argument->text, *end = text + strcspn(text, ":;");
    const char *name = arena_copy(parser->arena, text, (size_t)(end - text));

    if (*text == ':')
        return 0;
    if (!*end || !text_is_header_name(name))
        return shell_error(parser->err, argument->place, "a header is written as Name: value");
    const char *value = end + 1 + strspn(end + 1, " \t");

    if (*value || *end == ';')
        add_header(parser, name, value);
    return 0;
}

static int read_named_file(const char **out, struct parser *parser, const struct value *argument,
                           const char *path)
{
    struct source source;
    struct error problem;

    if (strcmp(path, "-") == 0)
        return shell_error(parser->err, argument->place,
                           "this body comes from standard input; put it in the command");
    if (document_text(&source, parser->arena, path, MAX_BYTES, &problem) < 0)
        return shell_error(parser->err, argument->place, problem.cause);
    size_t length = source.text.length;

    while (length > 0 && strchr("\r\n", source.text.data[length - 1]))
        length--;
    *out = arena_copy(parser->arena, source.text.data, length);
    return 0;
}

/* content, =content, name=content, @file or name@file */
static int encode_pair(const char **out, struct parser *parser, const struct value *argument)
{
    const char *text = argument->text, *sign = strchr(text, '=') ? strchr(text, '=') : strchr(text, '@');
    const char *content = sign ? sign + 1 : text;
    struct buffer pair = buffer_new(parser->arena);

    if (sign && *sign == '@' && read_named_file(&content, parser, argument, content) < 0)
        return -1;
    if (sign && sign > text)
        buffer_printf(&pair, "%.*s=", (int)(sign - text), text);
    percent_encode(&pair, bytes_of(content));
    *out = pair.data;
    return 0;
}

static int read_data(struct parser *parser, enum effect effect, const struct value *argument)
{
    struct bytes data = value_bytes(argument);
    const char *text = NULL;

    if (effect == DATA_ENCODED && encode_pair(&text, parser, argument) < 0)
        return -1;
    if ((effect == DATA || effect == JSON) && *data.data == '@' &&
        read_named_file(&text, parser, argument, data.data + 1) < 0)
        return -1;
    if (text)
        data = bytes_of(text);
    if (parser->data.length + data.length > MAX_BYTES)
        return shell_error(parser->err, argument->place,
                           "the body is over 1 MiB, which is too large for a contract");
    if (parser->has_data && effect != JSON)
        buffer_add_char(&parser->data, '&');
    buffer_add(&parser->data, data.data, data.length);
    parser->has_data = true;
    parser->is_json = parser->is_json || effect == JSON;
    return 0;
}

static int read_tls_file(struct parser *parser, const char *option, const struct value *argument)
{
    const char *key = "cert";

    if (strcmp(option, "--cacert") == 0)
        key = "ca";
    if (strcmp(option, "--key") == 0)
        key = "key";
    if (strchr(argument->text, ':'))
        return shell_error(parser->err, argument->place, "a contract takes PEM files that have no password");
    value_set(parser->arena, parser->command->tls, key, argument);
    return 0;
}

static int read_url(struct parser *parser, const struct value *argument)
{
    if (parser->url)
        return shell_error(parser->err, argument->place,
                           "this would be a second URL; is a quote or an option missing?");
    parser->url = argument;
    return 0;
}

static int apply(struct parser *parser, enum effect effect, const char *option, const struct value *argument)
{
    struct curl_command *command = parser->command;
    const char *pair;

    switch (effect) {
    case REFUSED:
        return shell_error(
            parser->err, argument->place,
            arena_printf(parser->arena, "a contract cannot do what %s does; take it out", option));
    case INSECURE:
        value_set(parser->arena, command->tls, "insecure", &value_true);
        return 0;
    case AS_GET:
    case HEAD:
        parser->is_get = true;
        return 0;
    case URL:
        return read_url(parser, argument);
    case URL_QUERY:
        if (encode_pair(&pair, parser, argument) < 0)
            return -1;
        pairs_add(parser->arena, command->query, pair);
        return 0;
    case METHOD:
        command->method = words_upper(parser->arena, words_folded(parser->arena, argument->text));
        return 0;
    case HEADER:
        return read_header(parser, argument);
    case COOKIE:
        if (!strchr(argument->text, '=') && !mark_name(parser->arena, argument->text))
            return shell_error(parser->err, argument->place,
                               "this names a file of cookies; write them as 'name=value'");
        add_header(parser, "Cookie", argument->text);
        return 0;
    case USER:
        command->user = argument->text;
        return 0;
    case BEARER:
        add_header(parser, "Authorization", arena_printf(parser->arena, "Bearer %s", argument->text));
        return 0;
    case SIGV4:
        command->sigv4 = argument->text;
        return 0;
    case TLS_FILE:
        return read_tls_file(parser, option, argument);
    case PART:
    case PART_LITERAL:
        return curl_part_read(command, argument, effect == PART_LITERAL, parser->err);
    case DATA:
    case DATA_RAW:
    case DATA_ENCODED:
    case JSON:
        return read_data(parser, effect, argument);
    default:
        return 0;
    }
}

static int find_effect(enum effect *out, struct parser *parser, const char *option, const struct value *word)
{
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        *out = options[i].effect;
        if (words_have(options[i].names, option))
            return 0;
    }
    return shell_error(parser->err, word->place, "this option of curl's is not known here; take it out");
}

/* Reads the option at *at, which may be several short ones, and moves past its argument. */
static int read_option(struct parser *parser, const struct value *words, size_t *at)
{
    const struct value *word = words->items[(*at)++];
    bool is_long = word->text[1] == '-';

    for (const char *rest = word->text + 1; *rest;) {
        size_t length = is_long ? strcspn(rest, "=") : 1;
        const char *option = arena_printf(parser->arena, "-%.*s", (int)length, rest);
        const struct value *argument = word;
        enum effect effect;

        rest += length;
        if (find_effect(&effect, parser, option, word) < 0)
            return -1;
        if (effect >= IGNORED_ARGUMENT && *rest) {
            struct value *attached = value_string(parser->arena, is_long ? rest + 1 : rest);

            attached->place = word->place;
            argument = attached;
        } else if (effect >= IGNORED_ARGUMENT && !(argument = value_item(words, (*at)++))) {
            return shell_error(parser->err, word->place,
                               arena_printf(parser->arena, "%s needs a value", option));
        }
        if (apply(parser, effect, option, argument) < 0)
            return -1;
        if (is_long || effect >= IGNORED_ARGUMENT)
            break;
    }
    return 0;
}

/* Browsers put a backslash before what curl would take for a range. */
static const char *without_glob_escapes(struct arena *arena, const char *url)
{
    struct buffer plain = buffer_new(arena);

    for (; *url && *url != '#'; url++)
        if (*url != '\\' || !url[1] || !strchr("[]{}", url[1]))
            buffer_add_char(&plain, *url);
    return plain.data;
}

static int split_url(struct parser *parser)
{
    struct curl_command *command = parser->command;
    struct arena *arena = parser->arena;
    const char *url = without_glob_escapes(arena, parser->url->text), *host = url;
    const char *scheme = strncmp(url, MARK_OPEN, strlen(MARK_OPEN)) == 0 ? "" : "http://";

    if (strncmp(url + strcspn(url, ":/?"), "://", strlen("://")) == 0) {
        host = strstr(url, "://") + strlen("://");
        scheme = arena_copy(arena, url, (size_t)(host - url));
    }
    const char *path = host + strcspn(host, "/?"), *query = path + strcspn(path, "?");
    const char *user_end = memrchr(host, '@', (size_t)(path - host));

    if (user_end && !command->user)
        command->user = uri_decode(arena, host, (size_t)(user_end - host));
    if (user_end)
        host = user_end + 1;
    if (host == path ||
        (*scheme && strcasecmp(scheme, "http://") != 0 && strcasecmp(scheme, "https://") != 0))
        return shell_error(parser->err, parser->url->place, "this is not an http or https URL");
    command->origin = arena_printf(arena, "%s%.*s", scheme, (int)(path - host), host);
    command->path = path == query ? "/" : arena_copy(arena, path, (size_t)(query - path));
    pairs_add(arena, command->query, *query ? query + 1 : "");
    return 0;
}

static int parse(struct parser *parser, const struct value *words, size_t at)
{
    struct curl_command *command = parser->command;

    if (words->count > MAX_WORDS)
        return shell_error(parser->err, command->place, "this command has too many words");
    while (at < words->count) {
        const struct value *word = words->items[at];

        if (*word->text == '-' && word->text[1]) {
            if (read_option(parser, words, &at) < 0)
                return -1;
        } else if (read_url(parser, words->items[at++]) < 0) {
            return -1;
        }
    }
    if (!parser->url)
        return shell_error(parser->err, command->place, "this command has no URL");
    if (!command->method)
        command->method = !parser->is_get && (parser->has_data || command->body_key) ? "POST" : "GET";
    return 0;
}

static int finish(struct parser *parser)
{
    struct curl_command *command = parser->command;

    if (split_url(parser) < 0)
        return -1;
    if (parser->is_json && !curl_header(command, "Content-Type"))
        add_header(parser, "Content-Type", "application/json");
    if (parser->is_json && !curl_header(command, "Accept"))
        add_header(parser, "Accept", "application/json");
    if (parser->is_get) {
        pairs_add(parser->arena, command->query, parser->data.data);
        return 0;
    }
    if (command->body_key && parser->has_data)
        return shell_error(parser->err, command->place,
                           "this command has both -F and -d, and a request has one body");
    return curl_body_read(command, buffer_bytes(&parser->data), parser->err);
}

/* The index after the program's name, or 0 if it is not curl. A prompt or assignments may come first. */
static size_t start_of_arguments(const struct value *words)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i]->text, *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;

        if (words_have("curl curl.exe", name))
            return i + 1;
        if (!words_have("$ % sudo env time", word) && !strchr(word, '='))
            break;
    }
    return 0;
}

static int refuse_file(const struct source *source, bool has_curl, struct error *err)
{
    if (has_curl)
        return error_set(err, "%s has no POST or PUT; copy a request that creates something", source->path);
    return error_set(err, "%s has no curl command; in a browser or an API client, choose Copy as cURL",
                     source->path);
}

int curl_command_read(struct curl_command *out, struct arena *arena, const char *path, struct error *err)
{
    bool is_input = strcmp(path, "-") == 0, has_curl = false;
    struct parser found = {0};
    const struct value *commands;
    struct source source;

    if (document_text(&source, arena, is_input ? "/dev/stdin" : path, MAX_BYTES, err) < 0) {
        err->place = (struct place){0};
        return -1;
    }
    if (shell_split(&commands, arena, &source, err) < 0)
        return -1;
    FOR_ITEMS (words, commands) {
        size_t start = start_of_arguments(words);

        if (start == 0)
            continue;
        struct parser parser = {.command = ARENA_NEW(arena, struct curl_command),
                                .arena = arena,
                                .data = buffer_new(arena),
                                .err = err};

        *parser.command = (struct curl_command){.arena = arena,
                                                .place = words->items[0]->place,
                                                .query = value_map(arena),
                                                .headers = value_map(arena),
                                                .files = value_map(arena),
                                                .tls = value_map(arena)};
        has_curl = true;
        if (parse(&parser, words, start) < 0)
            return -1;
        if (!words_have("POST PUT", parser.command->method))
            continue;
        if (found.command)
            return shell_error(err, parser.command->place,
                               "this is a second POST or PUT; keep only the one to audit");
        found = parser;
    }
    if (!found.command)
        return refuse_file(&source, has_curl, err);
    if (finish(&found) < 0)
        return -1;
    *out = *found.command;
    return 0;
}
