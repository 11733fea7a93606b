/* What a scheme's templates can say of a message. */
#include "scheme.h"

#include "kontrak/base/encoding.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct form_pair {
    struct bytes name, text;
};

static struct bytes text_or(const char *text, const char *otherwise)
{
    return bytes_of(text ? text : otherwise);
}

static const char *after_scheme(const char *url)
{
    const char *slashes = *url == '/' ? NULL : strstr(url, "://");

    return slashes ? slashes + 3 : url;
}

/* As it is sent: libcurl's URL parser would tidy it. */
static struct bytes path_with_query(struct arena *arena, const char *url)
{
    const char *host = after_scheme(url), *path = host + strcspn(host, "/?#");

    return bytes_of(arena_printf(arena, "%s%.*s", *path == '/' ? "" : "/", (int)strcspn(path, "#"), path));
}

char *url_authority(struct arena *arena, const char *url)
{
    const char *start = after_scheme(url), *end = start + strcspn(start, "/?#");
    const char *at_sign = memrchr(start, '@', (size_t)(end - start));

    if (at_sign)
        start = at_sign + 1;

    char *authority = arena_copy(arena, start, (size_t)(end - start)), *port = strrchr(authority, ':');

    if (port && strcmp(port, strncasecmp(url, "https:", 6) == 0 ? ":443" : ":80") == 0)
        *port = '\0';
    return authority;
}

static struct bytes lower_case_authority(struct arena *arena, const char *url)
{
    char *authority = url_authority(arena, url);

    for (char *c = authority; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return bytes_of(authority);
}

static struct bytes bearer_token(const struct signing *signing)
{
    const char *credential = value_text(header_in(signing->headers, "Authorization"));

    if (!signing->token && credential && strncasecmp(credential, "Bearer ", 7) == 0)
        return bytes_of(credential + 7);
    return text_or(signing->token, "");
}

static int compare_bytes(struct bytes a, struct bytes b)
{
    int order = memcmp(a.data, b.data, a.length < b.length ? a.length : b.length);

    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct form_pair *a = left, *b = right;
    int order = compare_bytes(a->name, b->name);

    return order != 0 ? order : compare_bytes(a->text, b->text);
}

/* form_read() would nest the names, and keep only the last value of one that repeats. */
static struct bytes sorted_form(struct arena *arena, struct bytes body)
{
    struct buffer out = buffer_new(arena);
    struct form_pair *pairs = NULL;
    size_t count = 0;

    for (size_t at = 0, length; at < body.length; at += length + 1) {
        const char *start = body.data + at, *ampersand = memchr(start, '&', body.length - at);

        length = ampersand ? (size_t)(ampersand - start) : body.length - at;
        if (length == 0)
            continue;

        const char *equals = memchr(start, '=', length), *end = start + length;
        struct form_pair pair = {{start, length}, bytes_of("")};

        if (equals) {
            pair.name.length = (size_t)(equals - start);
            pair.text = percent_decode(arena, (struct bytes){equals + 1, (size_t)(end - equals - 1)});
        }
        pair.name = percent_decode(arena, pair.name);
        ARENA_PUSH(arena, pairs, count, pair);
    }
    if (count > 0)
        qsort(pairs, count, sizeof *pairs, compare_pairs);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare_pairs(&pairs[i - 1], &pairs[i]) == 0)
            continue;
        buffer_add(&out, pairs[i].name.data, pairs[i].name.length);
        buffer_add(&out, pairs[i].text.data, pairs[i].text.length);
    }
    return buffer_bytes(&out);
}

static bool is_json_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

bool looks_like_json(struct bytes body)
{
    size_t at = 0;

    while (at < body.length && is_json_space(body.data[at]))
        at++;
    return at < body.length && (body.data[at] == '{' || body.data[at] == '[');
}

/* Escapes and digits stay as they are written, and broken JSON is signed too. */
static struct bytes minified(struct arena *arena, struct bytes json)
{
    struct buffer out = buffer_new(arena);
    bool is_in_string = false, is_escaped = false;

    for (size_t i = 0; i < json.length; i++) {
        char c = json.data[i];

        if (c == '"' && !is_escaped)
            is_in_string = !is_in_string;
        is_escaped = is_in_string && !is_escaped && c == '\\';
        if (is_in_string || !is_json_space(c))
            buffer_add_char(&out, c);
    }
    return buffer_bytes(&out);
}

void slots_fill(struct bytes slots[SLOT_COUNT], struct arena *arena, const struct signature *signature,
                const struct signing *signing)
{
    struct bytes body = signing->body;

    memset(slots, 0, SLOT_COUNT * sizeof *slots);
    slots[SLOT_BODY] = body;
    slots[SLOT_TIMESTAMP] = text_or(signing->timestamp, "");
    slots[SLOT_EVENT_ID] = text_or(signing->event_id, "");
    slots[SLOT_EVENT_TYPE] = text_or(signing->event_type, "");
    slots[SLOT_METHOD] = text_or(signing->method, "POST");
    slots[SLOT_URL] = text_or(signing->url, "");
    slots[SLOT_PATH] = path_with_query(arena, slots[SLOT_URL].data);
    slots[SLOT_AUTHORITY] = lower_case_authority(arena, slots[SLOT_URL].data);
    slots[SLOT_TOKEN] = bearer_token(signing);
    slots[SLOT_KEY_ID] = text_or(signature->key_id, "kontrak");
    slots[SLOT_SECRET] = signature->credentials.secret;
    if (signature_uses(signature, SLOT_SORTED_FORM))
        slots[SLOT_SORTED_FORM] = sorted_form(arena, body);
    if (!signature_uses(signature, SLOT_DIGEST))
        return;
    if (signature->minifies && looks_like_json(body))
        body = minified(arena, body);
    slots[SLOT_DIGEST] = hash_of(arena, EVP_sha256(), body);
}
