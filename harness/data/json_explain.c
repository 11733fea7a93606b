/* jansson says which token it wanted. This says what the person who saved the file did. */
#include "kontrak/data/document.h"
#include "kontrak/data/json.h"

#include <string.h>

static const struct {
    const char *token, *cause;
} slips[] = {
    {"/", "JSON has no comments; remove this one"},
    {"#", "JSON has no comments; remove this one"},
    {"`", "this is a Markdown fence; remove it and its twin"},
    {"'", "JSON needs double quotes"},
    {"“", "JSON needs straight quotes, not curly ones"},
    {"”", "JSON needs straight quotes, not curly ones"},
    {"\u00a0", "JSON does not take a non-breaking space as a space; retype it as a plain one"},
};

static bool ends_with(struct bytes text, const char *token)
{
    return text.length >= strlen(token) &&
           memcmp(text.data + text.length - strlen(token), token, strlen(token)) == 0;
}

/* `read` ends with the key. */
static int refuse_repeated_key(const struct source *source, struct bytes read, struct error *err)
{
    size_t start = read.length - 2;

    while (start > 0 && (read.data[start] != '"' || read.data[start - 1] == '\\'))
        start--;
    return error_at(err, place_in(source, start), "repeated key %.*s", (int)(read.length - start),
                    read.data + start);
}

static int explain_token(const struct source *source, struct bytes read, const char *wanted,
                         struct error *err)
{
    struct bytes before = {read.data, read.length - 1};
    struct place place = place_in(source, before.length);

    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (ends_with(read, slips[i].token))
            return error_at(err, place_in(source, read.length - strlen(slips[i].token)), "%s",
                            slips[i].cause);
    while (before.length > 0 && strchr(" \t\r\n", before.data[before.length - 1]))
        before.length--;
    if (ends_with(before, ",") && (ends_with(read, "}") || ends_with(read, "]")))
        return error_at(err, place_in(source, before.length - 1),
                        "JSON allows no comma after the last entry");
    return error_at(err, place, "this is not JSON: %s", wanted);
}

int json_explain(const struct source *source, const json_error_t *problem, struct error *err)
{
    struct bytes read = {source->text.data, (size_t)problem->position};
    enum json_error_code code = json_error_code(problem);

    if (code == json_error_invalid_utf8)
        return error_at(err, place_in(source, read.length), "this is not UTF-8; " DOCUMENT_ENCODING_ADVICE);
    if (code == json_error_premature_end_of_input || read.length == 0)
        return error_at(err, place_in(source, read.length), "this is not whole JSON: the file ends too soon");
    if (code == json_error_duplicate_key)
        return refuse_repeated_key(source, read, err);
    if (code == json_error_end_of_input_expected && (ends_with(read, "{") || ends_with(read, "[")))
        return error_at(err, place_in(source, read.length - 1),
                        "a second JSON document; give each a file of its own");
    return explain_token(source, read, problem->text, err);
}
