#include "testing.h"

#include "kontrak/base/file.h"
#include "kontrak/data/document.h"
#include "kontrak/data/json.h"

#include <ftw.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct arena *test_arena;

int test_begin(void **state)
{
    (void)state;
    test_arena = arena_new();
    return 0;
}

int test_end(void **state)
{
    (void)state;
    arena_free(test_arena);
    return 0;
}

const struct value *yaml(const char *text)
{
    const struct value *value = NULL;
    struct error err;

    if (document_parse(&value, test_arena, "test.yaml", bytes_of(text), &err) < 0)
        fail_msg("%s", error_render(test_arena, &err));
    return value;
}

const struct jsonpath *path_of(const char *text)
{
    const struct jsonpath *path = NULL;
    struct error err;

    if (jsonpath_parse(&path, test_arena, bytes_of(text), &err) < 0)
        fail_msg("%s: %s", text, err.cause);
    return path;
}

const struct value *document_at(const char *path)
{
    const struct value *tree = NULL;
    struct error err;

    if (document_read(&tree, test_arena, path, &err) < 0)
        fail_msg("%s", error_render(test_arena, &err));
    return tree;
}

const struct value *embedded(const char *path)
{
    const struct value *tree = NULL;
    struct error err;

    assert_int_equal(document_embedded(&tree, test_arena, path, &err), 0);
    assert_true(value_count(tree) > 0);
    return tree;
}

void skip_without(const char *path)
{
    if (access(path, R_OK) == 0)
        return;
    print_message("skipped: there is no %s\n", path);
    skip();
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *in_new_folder(const char *name)
{
    char *folder = arena_strdup(test_arena, "/tmp/kontrak-unit-XXXXXX");

    assert_non_null(mkdtemp(folder));
    arena_defer(test_arena, remove_folder, folder);
    return arena_printf(test_arena, "%s/%s", folder, name);
}

const char *write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *contents(const char *path)
{
    struct bytes text = bytes_of("");
    struct error err;

    assert_int_equal(file_read(&text, test_arena, path, 1 << 20, &err), 0);
    return text.data;
}

struct exchange *test_exchange(enum role role)
{
    struct exchange *exchange = exchange_new(role);

    exchange_hold(exchange, test_arena);
    exchange_release(exchange);
    return exchange;
}

int send_to_loopback(const char *port, const char *text)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int connection = socket(AF_INET, SOCK_STREAM, 0);

    assert_int_equal(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(write(connection, text, strlen(text)), strlen(text));
    return connection;
}

size_t occurrences(const char *text, const char *part)
{
    size_t count = 0, length = strlen(part);

    for (; *text; text++)
        count += *text == *part && strncmp(text, part, length) == 0;
    return count;
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text ? text : "(null)");
}

void assert_json(const struct value *value, const char *expected)
{
    assert_string_equal(json_describe(test_arena, value), expected);
}
