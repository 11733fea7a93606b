#include "kontrak/data/document.h"

#include "kontrak/base/file.h"
#include "kontrak/data/json.h"
#include "yaml_tree.h"

#include <iconv.h>
#include <string.h>

static bool starts_with(struct bytes text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* libyaml reads UTF-16 by itself, but jansson and the line under an error need UTF-8. */
static int decode(struct source *source, struct arena *arena, struct bytes raw, struct error *err)
{
    if (!starts_with(raw, "\xff\xfe") && !starts_with(raw, "\xfe\xff")) {
        size_t mark = starts_with(raw, "\xef\xbb\xbf") ? 3 : 0;

        source->text =
            (struct bytes){arena_copy(arena, raw.data + mark, raw.length - mark), raw.length - mark};
        return 0;
    }

    size_t room = raw.length * 2;
    char *in = (char *)raw.data, *text = arena_alloc(arena, room + 1), *end = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    size_t converted = iconv(converter, &in, &raw.length, &end, &room);

    iconv_close(converter);
    source->text = (struct bytes){text, (size_t)(end - text)};
    return converted == (size_t)-1 ? error_at(err, place_in(source, source->text.length),
                                              "broken UTF-16; " DOCUMENT_ENCODING_ADVICE)
                                   : 0;
}

int document_parse(const struct value **out, struct arena *arena, const char *path, struct bytes text,
                   struct error *err)
{
    struct source *source = ARENA_NEW(arena, struct source);
    const char *extension = strrchr(path, '.');

    source->path = arena_strdup(arena, path);
    if (decode(source, arena, text, err) < 0)
        return -1;
    if (extension && strcasecmp(extension, ".json") == 0)
        return json_read_source(out, arena, source, err);
    /* JSON may come under any name, as from a pipe, and libyaml trips on its surrogate pairs. */
    if (source->text.data[strspn(source->text.data, " \t\r\n")] == '{' &&
        json_read_source(out, arena, source, &(struct error){0}) == 0)
        return 0;
    return yaml_tree_parse(out, arena, source, err);
}

int document_read(const struct value **out, struct arena *arena, const char *path, struct error *err)
{
    struct arena *scratch = arena_new();
    struct bytes text;
    int rc = file_read(&text, scratch, path, DOCUMENT_MAX_BYTES, err);

    if (rc == 0)
        rc = document_parse(out, arena, path, text, err);
    arena_free(scratch);
    return rc;
}

int document_text(struct source *out, struct arena *arena, const char *path, size_t max_length,
                  struct error *err)
{
    struct arena *scratch = arena_new();
    struct source *source = ARENA_NEW(arena, struct source);
    struct bytes raw;

    source->path = path;
    int rc = file_read(&raw, scratch, path, max_length, err) < 0 ? -1 : decode(source, arena, raw, err);

    *out = *source;
    arena_free(scratch);
    return rc;
}
