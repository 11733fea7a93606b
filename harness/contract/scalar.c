#include "scalar.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/file.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/number.h"
#include "kontrak/data/regex.h"
#include "shape.h"

#include <curl/curl.h>
#include <string.h>

enum { MAX_FILE_BYTES = 16 << 20 };

static bool in_bounds(double number, const struct value *shape)
{
    const struct value *min = shape_get(shape, "min"), *max = shape_get(shape, "max");

    return (!min || number >= value_double(min)) && (!max || number <= value_double(max)) &&
           (number > 0 || !shape_has(shape, "positive"));
}

/* Goes by the text alone, since --var and the environment give only strings. */
static bool take_type(struct value *scalar, const struct value *shape)
{
    const struct value *type = shape_get(shape, "type");
    double seconds;

    if (scalar->type == VALUE_NULL) {
        scalar->type = VALUE_STRING;
        return value_has_text(shape_get(shape, "one_of"), scalar);
    }
    if (value_is_text(type, "text"))
        return true;
    if (value_is_text(type, "duration"))
        return duration_parse(&seconds, scalar->text) && in_bounds(seconds, shape);
    if (value_is_text(type, "boolean")) {
        scalar->type = VALUE_BOOLEAN;
        return value_is_text(scalar, "true") || value_is_text(scalar, "false");
    }
    if (!number_is_valid(value_bytes(scalar)))
        return value_is_text(type, "status");
    scalar->type = VALUE_NUMBER;
    return (!value_is_text(type, "integer") || number_is_integer(scalar->text)) &&
           in_bounds(value_double(scalar), shape);
}

static int check_url(const char *text, struct error *err)
{
    if (strncasecmp(text, "http://", strlen("http://")) != 0 &&
        strncasecmp(text, "https://", strlen("https://")) != 0)
        return error_set(err, "it starts with something else");

    CURLU *url = must_have(curl_url());
    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, CURLU_ALLOW_SPACE);

    curl_url_cleanup(url);
    return code == CURLUE_OK ? 0 : error_set(err, "%s", curl_url_strerror(code));
}

static int check_format(struct arena *scratch, const struct value *scalar, const struct value *format,
                        struct error *err)
{
    const struct jsonpath *path;
    const struct regex *regex;
    struct bytes contents;

    if (value_is_text(format, "jsonpath"))
        return jsonpath_parse(&path, scratch, value_bytes(scalar), err);
    if (value_is_text(format, "regex"))
        return regex_compile(&regex, scratch, value_bytes(scalar), err);
    if (value_is_text(format, "date") &&
        !clock_parse_rfc3339(&(double){0}, arena_printf(scratch, "%sT00:00:00Z", scalar->text)))
        return error_set(err, "there is no such day");
    if (value_is_text(format, "file"))
        return file_read(&contents, scratch, scalar->text, MAX_FILE_BYTES, err);
    return value_is_text(format, "url") ? check_url(scalar->text, err) : 0;
}

static int conform(struct value *scalar, struct arena *arena, struct arena *scratch,
                   const struct value *shape, const char *where, struct error *err)
{
    const struct value *choices = shape_get(shape, "one_of");
    const struct regex *pattern = shape_pattern(shape);
    const struct value *format = shape_get(shape, "format");

    if (!take_type(scalar, shape) ||
        (pattern && regex_search(pattern, value_bytes(scalar), NULL) != REGEX_MATCH))
        return error_at(err, scalar->place, "%s must be %s", where, shape_wants(scratch, shape));
    if (choices && !value_has_text(choices, scalar))
        return error_at(err, scalar->place, "%s must be %s%s", where, shape_wants(scratch, shape),
                        scalar->type == VALUE_STRING ? hint_among(scratch, scalar->text, choices) : "");
    if (value_is_text(format, "file") && scalar->place.source) {
        scalar->text = file_beside(arena, scalar->place.source->path, scalar->text);
        scalar->count = strlen(scalar->text);
    }
    if (!shape_has(shape, "may_be_absent") && check_format(scratch, scalar, format, err) < 0)
        return error_at(err, scalar->place, "%s must be %s: %s", where, shape_wants(scratch, shape),
                        err->cause);
    return 0;
}

int scalar_conform(const struct value **out, struct arena *arena, const struct value *scalar,
                   const struct value *shape, const char *where, struct error *err)
{
    struct arena *scratch = arena_new();
    struct value *typed = value_clone(arena, scalar);
    int rc = conform(typed, arena, scratch, shape, where, err);

    arena_free(scratch);
    *out = typed;
    return rc;
}
