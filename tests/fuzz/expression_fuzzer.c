/* A text, as a JSONPath and as a template, and a tree for it to work on. */
#include "fuzzing.h"

#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/template.h"

static void try_path(struct arena *arena, struct bytes text, const struct value *tree)
{
    const struct value *before = value_copy(arena, tree), *found, *edited;
    const struct jsonpath *path;
    struct error err = {0};

    if (!succeeded(arena, jsonpath_parse(&path, arena, text, &err), &err) ||
        !(found = jsonpath_select(arena, path, tree)))
        return;
    jsonpath_edit(arena, path, tree, NULL);
    edited = jsonpath_edit(arena, path, tree, &value_true);
    REQUIRE(value_equal(tree, before));
    if (!jsonpath_is_singular(path))
        return;
    REQUIRE(found->count <= 1);
    REQUIRE(!edited || value_is_true(value_item(jsonpath_select(arena, path, edited), 0)));
}

static void try_template(struct arena *arena, struct bytes text, const struct value *tree)
{
    struct value *string = value_from_bytes(arena, text);
    const struct scope scope = {.variables = tree};
    const struct value *filled;
    struct bytes joined;
    struct error err = {0};

    string->is_template = true;
    succeeded(arena, template_fill(&filled, arena, tree, &scope, &err), &err);
    if (!succeeded(arena, template_text(&joined, arena, string, &scope, NULL, &err), &err))
        return;
    REQUIRE(template_fill(&filled, arena, string, &scope, &err) == 0);
    REQUIRE(bytes_equal(joined,
                        value_is_scalar(filled) ? value_bytes(filled) : bytes_of(json_text(arena, filled))));
}

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    const struct value *tree = parsed(arena, parts[1]);

    if (!tree)
        return;
    try_path(arena, parts[0], tree);
    try_template(arena, parts[0], tree);
}
