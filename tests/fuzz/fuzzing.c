#include "fuzzing.h"

#include "kontrak/data/document.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The linker's --wrap sends the product's calls to these. */
int confined_read(struct bytes *out, struct arena *arena, const char *path, size_t max_length,
                  struct error *err) __asm__("__wrap_file_read");
int embedded_once(const struct value **out, struct arena *arena, const char *path,
                  struct error *err) __asm__("__wrap_document_embedded");
int embedded_anew(const struct value **out, struct arena *arena, const char *path,
                  struct error *err) __asm__("__real_document_embedded");

static struct bytes input_parts[INPUT_PARTS];

int confined_read(struct bytes *out, struct arena *arena, const char *path, size_t max_length,
                  struct error *err)
{
    const char *name = path + (*path == '/');
    bool is_other = strcmp(name, "other.yaml") == 0;
    struct bytes part = input_parts[is_other];

    if ((!is_other && strcmp(name, "input.yaml") != 0 && strcmp(name, "input.json") != 0) ||
        part.length > max_length)
        return error_set(err, "cannot read %s", path);
    *out = (struct bytes){arena_copy(arena, part.data, part.length), part.length};
    return 0;
}

/* Parsing the built-in checks again for each input would take most of the time. */
int embedded_once(const struct value **out, struct arena *arena, const char *path, struct error *err)
{
    static struct arena *lasting;
    static struct value *known;

    (void)arena;
    if (!lasting)
        known = value_map(lasting = arena_new());
    if ((*out = value_get(known, path)))
        return 0;
    if (embedded_anew(out, lasting, path, err) < 0)
        return -1;
    value_set(lasting, known, path, *out);
    return 0;
}

void oracle_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

bool succeeded(struct arena *arena, int rc, const struct error *err)
{
    if (rc < 0)
        REQUIRE(*err->cause && !strchr(error_render(arena, err), '\033'));
    return rc == 0;
}

const struct value *parsed(struct arena *arena, struct bytes text)
{
    const struct value *tree;
    struct error err = {0};

    return succeeded(arena, document_parse(&tree, arena, "input.yaml", text, &err), &err) ? tree : NULL;
}

/* So that a finding does not depend on who ran the fuzzer. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    clearenv();
    return setenv("WORD", "c2VjcmV0LXZhbHVl", 1) | setenv("URL", "http://127.0.0.1:1", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char cut[] = "\n====\n";
    struct arena *arena = arena_new();
    const char *at = (const char *)data, *end = at + size;

    for (size_t i = 0; i < INPUT_PARTS; i++) {
        const char *stop = memmem(at, (size_t)(end - at), cut, strlen(cut));
        size_t length = (size_t)((stop ? stop : end) - at);

        input_parts[i] = (struct bytes){arena_copy(arena, at, length), length};
        at = stop ? stop + strlen(cut) : end;
    }
    fuzz(arena, input_parts);
    arena_free(arena);
    return 0;
}
