#include "kontrak/data/document.h"

#include "kontrak/base/embedded.h"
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
    return converted == (size_t)-1 ? error_at(err, (struct place){.source = source}, "broken UTF-16") : 0;
}

/* jansson gives no places, so each node gets the file as a whole. */
static const struct value *placed(struct arena *arena, const struct value *value, const struct source *source)
{
    struct value *copy = value_clone(arena, value);

    copy->place = (struct place){source, 1, 1};
    copy->is_template = value->type == VALUE_STRING && bytes_contain(value_bytes(value), bytes_of("${"));
    for (size_t i = 0; value->type == VALUE_LIST && i < copy->count; i++)
        copy->items[i] = placed(arena, copy->items[i], source);
    for (size_t i = 0; value->type == VALUE_MAP && i < copy->count; i++)
        copy->members[i] = (struct member){placed(arena, copy->members[i].key, source),
                                           placed(arena, copy->members[i].value, source)};
    return copy;
}

int document_parse(const struct value **out, struct arena *arena, const char *path, struct bytes text,
                   struct error *err)
{
    struct source *source = ARENA_NEW(arena, struct source);
    const char *extension = strrchr(path, '.');

    source->path = arena_strdup(arena, path);
    if (decode(source, arena, text, err) < 0)
        return -1;
    if (!extension || strcasecmp(extension, ".json") != 0)
        return yaml_tree_parse(out, arena, source, err);

    /* jansson judges a .json file. libyaml supplies the places, unless it trips on a surrogate pair. */
    const struct value *json;
    struct error ignored = {0};

    if (json_read(&json, arena, source->text, err) < 0) {
        err->place.source = source;
        return -1;
    }
    if (yaml_tree_parse(out, arena, source, &ignored) == 0 && value_equal(*out, json))
        return 0;
    if (strncmp(ignored.cause, "repeated key", strlen("repeated key")) == 0)
        return error_at(err, ignored.place, "%s", ignored.cause);
    *out = placed(arena, json, source);
    return 0;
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

int document_embedded(const struct value **out, struct arena *arena, const char *path, struct error *err)
{
    const struct embedded_file *file = embedded_find(path);

    if (!file)
        return error_set(err, "%s is not compiled in", path);
    return document_parse(out, arena, path, (struct bytes){file->text, file->length}, err);
}
