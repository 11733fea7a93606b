/* libcurl 7.88 signs an escaped path, an empty header and headers with a common prefix wrongly, and cannot
 * sign by another clock than its own. */
#include "kontrak/sign/sigv4.h"

#include "scheme.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"

#include <ctype.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

struct field {
    const char *name, *value;
};

struct fields {
    struct field *items;
    size_t count;
};

static int compare_fields(const void *left, const void *right)
{
    const struct field *a = left, *b = right;
    int order = strcmp(a->name, b->name);

    return order != 0 ? order : strcmp(a->value, b->value);
}

static void sort(struct fields *fields)
{
    if (fields->count > 1)
        qsort(fields->items, fields->count, sizeof *fields->items, compare_fields);
}

static const char *escaped_in_query(struct arena *arena, const char *text, size_t length)
{
    struct buffer out = buffer_new(arena);

    percent_encode(&out, percent_decode(arena, (struct bytes){text, length}));
    return out.data;
}

/* Returns the canonical query. `url` gets the same escapes, but keeps the order, which may mean something. */
static const char *add_query(struct buffer *url, const char *query)
{
    struct arena *arena = url->arena;
    struct buffer canonical = buffer_new(arena);
    struct fields fields = {0};

    for (const char *at = query; *(at += strspn(at, "&"));) {
        size_t length = strcspn(at, "&"), name_length = strcspn(at, "=&");
        bool has_value = name_length < length;
        struct field field = {escaped_in_query(arena, at, name_length), ""};

        if (has_value)
            field.value = escaped_in_query(arena, at + name_length + 1, length - name_length - 1);
        buffer_printf(url, "%c%s%s%s", fields.count ? '&' : '?', field.name, has_value ? "=" : "",
                      field.value);
        ARENA_PUSH(arena, fields.items, fields.count, field);
        at += length;
    }
    sort(&fields);
    for (size_t i = 0; i < fields.count; i++)
        buffer_printf(&canonical, "%s%s=%s", i ? "&" : "", fields.items[i].name, fields.items[i].value);
    return canonical.data;
}

/* S3 signs an object's key with each byte escaped once. */
static const char *object_path(struct arena *arena, const char *path)
{
    struct buffer out = buffer_new(arena);

    for (const char *at = path; *at; at++) {
        if (*at == '/') {
            buffer_add_char(&out, '/');
        } else if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            percent_encode(&out, percent_decode(arena, (struct bytes){at, 3}));
            at += 2;
        } else {
            percent_encode(&out, (struct bytes){at, 1});
        }
    }
    return out.data;
}

/* Other services drop empty and dot segments, and escape what was sent once more. */
static const char *normal_path(struct arena *arena, const char *path)
{
    struct value *segments = value_list(arena);
    struct buffer out = buffer_new(arena);

    for (const char *at = path; *(at += strspn(at, "/")); at += strcspn(at, "/")) {
        struct bytes segment = {at, strcspn(at, "/")};

        if (bytes_equal(segment, bytes_of("..")))
            segments->count -= segments->count > 0;
        else if (!bytes_equal(segment, bytes_of(".")))
            value_append(arena, segments, value_string(arena, arena_copy(arena, at, segment.length)));
    }
    FOR_ITEMS (segment, segments) {
        buffer_add_char(&out, '/');
        percent_encode(&out, value_bytes(segment));
    }
    if (out.length == 0 || path[strlen(path) - 1] == '/')
        buffer_add_char(&out, '/');
    return out.data;
}

static void set_unless_given(struct arena *arena, struct value *headers, const char *name, const char *text)
{
    if (!value_get(headers, name))
        value_set(arena, headers, name, value_string(arena, text));
}

/* Adds the path's and the query's lines. */
static void add_target(struct buffer *canonical, struct sigv4_request *request, const char *service)
{
    struct arena *arena = canonical->arena;
    const char *whole = arena_copy(arena, request->url, strcspn(request->url, "#"));
    const char *authority = strstr(whole, "://") + strlen("://"), *end = authority + strcspn(authority, "/?");
    const char *query = end + strcspn(end, "?");
    const char *path = *end == '/' ? arena_copy(arena, end, (size_t)(query - end)) : "/";
    bool is_s3 = strcmp(service, "s3") == 0 || strcmp(service, "s3express") == 0 ||
                 strncmp(service, "s3-", strlen("s3-")) == 0;
    struct buffer url = buffer_new(arena);

    if (is_s3)
        path = object_path(arena, path);
    buffer_printf(&url, "%.*s%s", (int)(end - whole), whole, path);
    buffer_printf(canonical, "%s\n", is_s3 ? path : normal_path(arena, path));
    buffer_printf(canonical, "%s\n", add_query(&url, *query ? query + 1 : query));
    set_unless_given(arena, request->headers, "host", url_authority(arena, whole));
    request->url = url.data;
}

/* A proxy on the way may change the others. */
static bool must_be_signed(const char *name)
{
    return strcmp(name, "host") == 0 || strcmp(name, "content-type") == 0 ||
           strcmp(name, "content-md5") == 0 || strncmp(name, "x-amz-", strlen("x-amz-")) == 0;
}

static void add_words(struct buffer *out, const char *text)
{
    const char *gap = "";

    for (const char *at = text; *(at += strspn(at, " \t")); at += strcspn(at, " \t")) {
        buffer_printf(out, "%s%.*s", gap, (int)strcspn(at, " \t"), at);
        gap = " ";
    }
}

/* Returns the names of those that it added. */
static const char *add_headers(struct buffer *canonical, const struct value *headers)
{
    struct buffer names = buffer_new(canonical->arena);
    struct fields fields = {0};

    FOR_MEMBERS (header, headers)
        if (must_be_signed(header->key->text))
            ARENA_PUSH(canonical->arena, fields.items, fields.count,
                       ((struct field){header->key->text, header->value->text}));
    sort(&fields);
    for (size_t i = 0; i < fields.count; i++) {
        buffer_printf(&names, "%s%s", i ? ";" : "", fields.items[i].name);
        buffer_printf(canonical, "%s:", fields.items[i].name);
        add_words(canonical, fields.items[i].value);
        buffer_add_char(canonical, '\n');
    }
    return names.data;
}

static struct bytes hmac(struct arena *arena, struct bytes key, const char *text)
{
    unsigned char *digest = arena_alloc(arena, SHA256_DIGEST_LENGTH);

    must_have(HMAC(EVP_sha256(), key.data, (int)key.length, (const unsigned char *)text, strlen(text), digest,
                   NULL));
    return (struct bytes){(const char *)digest, SHA256_DIGEST_LENGTH};
}

void sigv4_sign(struct sigv4_request *request, struct arena *arena, const struct sigv4_key *key,
                double unix_time)
{
    struct value *headers = request->headers;
    struct buffer canonical = buffer_new(arena);

    set_unless_given(arena, headers, "x-amz-date",
                     clock_format(arena, "%Y%m%dT%H%M%SZ", (long long)unix_time, 0));
    set_unless_given(arena, headers, "x-amz-content-sha256", sha256_hex(arena, request->body));
    buffer_printf(&canonical, "%s\n", request->method);
    add_target(&canonical, request, key->service);

    const char *names = add_headers(&canonical, headers),
               *time = value_text(value_get(headers, "x-amz-date"));
    const char *parts[] = {arena_printf(arena, "%.8s", time), key->region, key->service, "aws4_request"};
    const char *scope = arena_printf(arena, "%s/%s/%s/%s", parts[0], parts[1], parts[2], parts[3]);
    struct bytes derived = bytes_of(arena_printf(arena, "AWS4%s", key->secret_key));

    buffer_printf(&canonical, "\n%s\n%s", names, value_text(value_get(headers, "x-amz-content-sha256")));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        derived = hmac(arena, derived, parts[i]);

    const char *text = arena_printf(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", time, scope,
                                    sha256_hex(arena, buffer_bytes(&canonical)));

    set_unless_given(arena, headers, "authorization",
                     arena_printf(arena, "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                                  key->access_key, scope, names,
                                  hex_encode(arena, hmac(arena, derived, text))));
}
