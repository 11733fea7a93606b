/* Opening a document, and following its references. */
#include "openapi.h"

#include "kontrak/base/encoding.h"
#include "kontrak/base/file.h"
#include "kontrak/data/document.h"
#include "kontrak/draft/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_HOPS = 32, ALLOWANCE = 256 << 20, BYTES_OF_A_NODE = 256 };

void openapi_fault(struct openapi *api, const struct value *where, const char *format, ...)
{
    va_list arguments;

    if (api->fault)
        return;
    struct error *fault = ARENA_NEW(api->arena, struct error);

    va_start(arguments, format);
    error_format(fault, where->place, "%s", arena_vprintf(api->arena, format, arguments));
    va_end(arguments);
    api->fault = fault;
}

const struct error *openapi_take_fault(struct openapi *api)
{
    const struct error *fault = api->fault;

    api->fault = NULL;
    return fault;
}

bool openapi_spend(struct openapi *api, size_t amount, const struct value *where)
{
    if (!api->exhaustion && (api->spent += amount) > ALLOWANCE) {
        struct error *exhaustion = ARENA_NEW(api->arena, struct error);

        error_format(exhaustion, where->place,
                     "the document up to here takes more than %d MiB, or as many steps, to draft from",
                     ALLOWANCE >> 20);
        api->exhaustion = exhaustion;
    }
    return !api->exhaustion;
}

static int read_file(const struct value **out, struct openapi *api, const char *path, struct error *err)
{
    struct stat status;

    if ((*out = value_get(api->files, path)))
        return 0;
    if (strstr(path, "://"))
        return error_set(
            err, "%s is remote, and nothing is fetched from the network; save it and name the file", path);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, "%s is not a regular file, and the draft has to refer to it", path);
    if (document_read(out, api->arena, path, err) < 0)
        return -1;
    value_set(api->arena, api->files, path, *out);
    return 0;
}

static struct node child(struct openapi *api, struct node parent, const char *key)
{
    bool is_index = value_is(parent.value, VALUE_LIST) && *key && !key[strspn(key, "0123456789")];
    const struct value *value =
        is_index ? value_item(parent.value, strtoul(key, NULL, 10)) : value_get(parent.value, key);

    if (!value || !openapi_spend(api, BYTES_OF_A_NODE + 4 * (strlen(parent.pointer) + strlen(key)), value))
        return (struct node){0};
    struct buffer pointer = buffer_new(api->arena);

    buffer_printf(&pointer, "%s/", parent.pointer);
    for (; *key; key++) {
        if (*key == '~' || *key == '/')
            buffer_add_string(&pointer, *key == '~' ? "~0" : "~1");
        else if (*key == '%' || *key == '#' || (unsigned char)*key <= ' ')
            percent_encode(&pointer, (struct bytes){key, 1});
        else
            buffer_add_char(&pointer, *key);
    }
    return (struct node){value, parent.file, pointer.data};
}

static const char *unescaped(char *token)
{
    char *out = token;

    for (const char *at = token; *at; at++) {
        if (at[0] == '~' && (at[1] == '0' || at[1] == '1'))
            *out++ = *++at == '0' ? '~' : '/';
        else
            *out++ = *at;
    }
    *out = '\0';
    return token;
}

static struct node referent(struct openapi *api, const char *from_file, const struct value *reference)
{
    size_t length = strcspn(reference->text, "#");
    const char *file = uri_decode(api->arena, reference->text, length), *fragment = reference->text + length;
    struct node node = {.file = from_file, .pointer = ""};
    struct error err;

    if (*file)
        node.file = strstr(file, "://") ? file : file_beside(api->arena, from_file, file);
    if (read_file(&node.value, api, node.file, &err) < 0) {
        openapi_fault(api, reference, "cannot follow this $ref to %s: %s", node.file, err.cause);
        return (struct node){0};
    }
    char *rest = arena_strdup(api->arena, uri_decode(api->arena, fragment, strlen(fragment)));

    if (strlen(strsep(&rest, "/")) > strlen("#"))
        node.value = NULL;
    while (rest)
        node = child(api, node, unescaped(strsep(&rest, "/")));
    if (!node.value)
        openapi_fault(api, reference, "the $ref \"%s\" points at nothing", reference->text);
    return node;
}

struct node node_get(struct openapi *api, struct node parent, const char *key)
{
    struct node node = child(api, parent, key);
    const struct value *reference;

    for (int hops = 0; node.file && value_is(reference = value_get(node.value, "$ref"), VALUE_STRING);
         hops++) {
        if (hops == MAX_HOPS) {
            openapi_fault(api, reference, "the $ref \"%s\" is in a loop", reference->text);
            return (struct node){0};
        }
        if (!openapi_spend(api, 4 * reference->count, reference))
            return (struct node){0};
        node = referent(api, node.file, reference);
    }
    return node;
}

struct node node_item(struct openapi *api, struct node list, size_t index)
{
    return node_get(api, list, arena_printf(api->arena, "%zu", index));
}

const char *node_text(struct node node, const char *key)
{
    const struct value *value = value_at(node.value, key);

    return value_is_scalar(value) && value->type != VALUE_NULL ? value->text : "";
}

static bool is_postman(const struct value *root)
{
    const struct value *info =
        value_get(root, "collection") ? value_at(root, "collection.info") : value_get(root, "info");

    return value_get(info, "_postman_id") || text_mentions(value_text(value_get(info, "schema")), "postman");
}

static bool is_version(const char *text, const char *versions)
{
    char head[] = "0.0";

    snprintf(head, sizeof head, "%.3s", text);
    return words_have(versions, head) && (!text[3] || text[3] == '.');
}

static int check_version(struct openapi *api, struct error *err)
{
    const struct value *root = api->root.value, *swagger = value_get(root, "swagger"),
                       *version = value_get(root, "openapi");

    api->is_swagger = swagger && !version;
    if (!swagger && !version && is_postman(root))
        return error_set(
            err,
            "%s is a Postman collection. In Postman, open a request that creates something, choose Code "
            "and then cURL, save that text, and run: kontrak init --curl FILE",
            api->root.file);
    if (!swagger && !version)
        return error_set(err, "%s is not an OpenAPI document: it has no \"openapi\" version at its top",
                         api->root.file);
    const char *text = node_text(api->root, api->is_swagger ? "swagger" : "openapi");

    if (!is_version(text, api->is_swagger ? "2.0" : "3.0 3.1 3.2"))
        return error_at(err, (version ? version : swagger)->place,
                        "the version must be Swagger 2.0, or OpenAPI 3.0, 3.1 or 3.2, not \"%s\"", text);
    return 0;
}

static const struct value *swagger_servers(struct arena *arena, struct node root)
{
    const char *host = node_text(root, "host"),
               *scheme = value_text(value_item(value_get(root.value, "schemes"), 0));
    const char *url = node_text(root, "basePath");
    struct value *servers = value_list(arena);

    if (*host)
        url = arena_printf(arena, "%s://%s%s", scheme ? scheme : "https", host, url);
    if (*url)
        value_append(arena, servers, value_pair(arena, "url", value_string(arena, url)));
    return servers;
}

int openapi_open(struct openapi *api, struct arena *arena, const char *path, struct error *err)
{
    *api = (struct openapi){.arena = arena,
                            .root = {.file = path, .pointer = ""},
                            .files = value_map(arena),
                            .schemas = schema_library_new(arena)};
    if (read_file(&api->root.value, api, path, err) < 0 || check_version(api, err) < 0)
        return -1;
    api->servers =
        api->is_swagger ? swagger_servers(arena, api->root) : value_get(api->root.value, "servers");
    if (strchr(path, '#'))
        return error_set(err, "a contract cannot refer to %s, since its name has a #; rename it", path);
    return 0;
}
