/* A schema file, another that it may refer to, and a value. */
#include "fuzzing.h"

#include "kontrak/schema/facets.h"

static bool load(const struct schema **out, struct arena *arena, const char *written)
{
    struct error err = {0};

    return succeeded(
        arena, schema_load(out, schema_library_new(arena), parsed(arena, bytes_of(written)), &err), &err);
}

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    const struct value *value = parsed(arena, parts[2]);
    const struct schema *schema, *opposite;
    struct facets facets = {.arena = arena};
    struct violation violation;

    if (!value || !load(&schema, arena, "input.yaml"))
        return;
    facets_add(&facets, schema);
    FOR_ITEMS (name, facets_names(&facets, "properties"))
        facets_of_member(&facets, value_bytes(name));
    facets_of_item(&facets, 0);

    enum match match = schema_validate(&violation, arena, schema, value);

    if (match != MATCH_YES)
        REQUIRE(*violation_describe(arena, &violation));
    if (match != MATCH_UNKNOWN && load(&opposite, arena, "not: {$ref: input.yaml}"))
        REQUIRE(schema_validate(&violation, arena, opposite, value) != match);
}
