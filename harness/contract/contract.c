#include "kontrak/contract/contract.h"

#include "conform.h"
#include "kontrak/data/document.h"
#include "kontrak/schema/schema.h"
#include "kontrak/secrets/error_line.h"
#include "load.h"
#include "refusals.h"
#include "rules.h"
#include "schema_node.h"
#include "shape.h"
#include "typography.h"

#include <string.h>

static const struct value *key_shape(const char *shape, const char *key)
{
    return value_get(value_get(shape_named(shape), "keys"), key);
}

struct conformer conformer_new(struct arena *arena, struct error *err)
{
    return (struct conformer){.arena = arena,
                              .err = err,
                              .variables.allowance = ARENA_NEW(arena, struct allowance),
                              .schemas = schema_library_new(arena)};
}

static const struct value *without_extensions(struct arena *arena, const struct value *file)
{
    struct value *layer = value_map(arena);

    layer->place = file->place;
    FOR_MEMBERS (member, file)
        if (strncmp(member->key->text, "x-", 2) != 0)
            value_add(arena, layer, member->key, member->value);
    return layer;
}

/* A later layer may replace a value, but that excuses no unknown key and no other version of the format. */
static int add_layer(struct value *layers, struct arena *arena, const struct value *file, struct error *err)
{
    const struct value *layer = without_extensions(arena, file), *version = value_get(layer, "kontrak");
    struct conformer conformer = conformer_new(arena, err);

    if (allowance_spend_tree(&(struct allowance){0}, layer, 0, file->place, err) < 0 ||
        typography_check(file, err) < 0)
        return -1;
    if (file->type != VALUE_MAP && file->type != VALUE_NULL)
        return error_at(err, file->place, "a contract must be a mapping that starts with \"kontrak: 1\"");
    if (version &&
        conform_tree(&version, &conformer, version, key_shape("contract", "kontrak"), "kontrak") < 0)
        return -1;
    FOR_MEMBERS (member, layer)
        if (value_is_text(member->key, "experimental"))
            return error_at(err, member->key->place,
                            "\"experimental\" is gone: delete this line, and write the steps with the verbs "
                            "of docs/scenarios.md");
    if (shape_check_keys(arena, layer, shape_named("contract"), "", err) < 0)
        return -1;
    value_append(arena, layers, layer);
    return 0;
}

int load_files(struct value *layers, struct arena *arena, const struct contract_sources *sources,
               struct error *err)
{
    const struct contract_text *first = sources->first;
    const struct value *file;

    if (first && (document_parse(&file, arena, first->path, first->text, err) < 0 ||
                  add_layer(layers, arena, file, err) < 0))
        return -1;
    for (size_t i = 0; i < sources->path_count; i++)
        if (document_read(&file, arena, sources->paths[i], err) < 0 ||
            add_layer(layers, arena, file, err) < 0)
            return -1;
    return layers->count > 0 ? 0 : error_set(err, "no contract file was given");
}

static const struct value *flag_layer(struct arena *arena, const struct contract_sources *sources)
{
    struct value *layer = value_map(arena);

    if (value_count(sources->vars) > 0)
        value_set(arena, layer, "vars", sources->vars);
    if (sources->base_url)
        value_set(arena, layer, "base_url", value_string(arena, sources->base_url));
    return layer;
}

static bool is_set(const struct value *value)
{
    return value && value->type != VALUE_NULL;
}

static const struct value *inherit(struct arena *arena, const struct value *root, const struct value *given)
{
    const struct value *shared = value_get(root, "idempotency"), *own = value_get(given, "idempotency");
    struct value *operation = value_clone(arena, given);

    if (is_set(own))
        shared = shape_merge(arena, shared, own, shape_named("idempotency"));
    value_set(arena, operation, "idempotency", is_set(shared) ? shared : value_map(arena));
    if (!is_set(value_get(given, "lifecycle")) && value_get(root, "lifecycle"))
        value_set(arena, operation, "lifecycle", value_get(root, "lifecycle"));
    return operation;
}

/* The operations go last, so that a fault in a top-level section is named where it was written. */
const struct value *load_hand_down(struct arena *arena, const struct value *merged)
{
    if (!value_is(value_get(merged, "operations"), VALUE_MAP))
        return merged;

    struct value *root = value_clone(arena, merged);
    struct value *operations = value_clone(arena, value_get(merged, "operations"));

    for (size_t i = 0; i < operations->count; i++)
        if (value_is(operations->members[i].value, VALUE_MAP))
            operations->members[i].value = inherit(arena, merged, operations->members[i].value);
    value_remove(root, "operations");
    value_set(arena, root, "operations", operations);
    return root;
}

/* The variables keep their templates, so one that is made from another follows an identity's own value. */
static int load_variables(struct conformer *conformer, const struct value *merged)
{
    const struct value *given = value_get(merged, "vars"), *filled;
    struct value *vars = value_map(conformer->arena);

    FOR_MEMBERS (member, given)
        if (is_set(member->value))
            value_add(conformer->arena, vars, member->key, member->value);
    value_index(conformer->arena, vars);
    conformer->variables.variables = vars;
    return is_set(given) ? conform_tree(&filled, conformer, given, shape_named("vars"), "vars") : 0;
}

const struct value *load_merge(struct arena *arena, const struct value *preset, const struct value *layers)
{
    const struct value *merged = preset;

    FOR_ITEMS (layer, layers)
        merged = shape_merge(arena, merged, layer, shape_named("contract"));

    struct value *root = value_clone(arena, merged);

    root->place = layers->items[0]->place;
    return root;
}

int load_preset(const struct value **out, struct conformer *conformer, const struct value *merged)
{
    const struct value *name = value_get(merged, "preset");

    *out = NULL;
    if (!is_set(name))
        return 0;
    if (conform_tree(&name, conformer, name, key_shape("contract", "preset"), "preset") < 0)
        return -1;
    return document_embedded(out, conformer->arena,
                             arena_printf(conformer->arena, "scenarios/presets/%s.yaml", name->text),
                             conformer->err);
}

static int load(struct contract *out, struct arena *arena, const struct contract_sources *sources,
                struct error *err)
{
    struct conformer conformer = conformer_new(arena, err);
    struct value *layers = value_list(arena);
    const struct value *merged, *preset;

    if (shapes_load(err) < 0 || load_files(layers, arena, sources, err) < 0)
        return -1;
    value_append(arena, layers, flag_layer(arena, sources));
    merged = load_merge(arena, NULL, layers);
    if (load_variables(&conformer, merged) < 0 || load_preset(&preset, &conformer, merged) < 0)
        return -1;
    /* Only now is the lowest layer known. Defaults come last and only fill gaps. */
    out->written = merged = load_hand_down(arena, load_merge(arena, preset, layers));
    conformer.operations = value_get(merged, "operations");
    out->schemas = conformer.schemas;
    out->step_schemas = step_schemas_new(arena);
    conformer.identities = value_get(merged, "identities");
    if (conform_tree(&out->root, &conformer, merged, shape_named("contract"), "") < 0)
        return -1;
    out->variables = (struct scope){.variables = conformer.variables.variables};
    if (refusals_check(arena, out->root, err) < 0)
        return -1;
    return rules_apply(&conformer, out->root);
}

int contract_load(struct contract *out, struct arena *arena, const struct contract_sources *sources,
                  struct error *err)
{
    if (load(out, arena, sources, err) == 0)
        return 0;
    error_line_mask(arena, err);
    return -1;
}

static void add_uploads(struct arena *arena, struct value *paths, const struct value *tree)
{
    FOR_MEMBERS (part, value_get(tree, "multipart"))
        if (value_is(value_get(part->value, "file"), VALUE_STRING))
            value_append(arena, paths, value_get(part->value, "file"));
    FOR_ITEMS (item, tree)
        add_uploads(arena, paths, item);
    FOR_MEMBERS (member, tree)
        add_uploads(arena, paths, member->value);
}

const struct value *contract_named_files(struct arena *arena, const struct contract *contract)
{
    const struct value *log = value_at(contract->root, "logs.file");
    struct value *paths = value_list(arena);

    FOR_ITEMS (root, schema_library_files(arena, contract->schemas))
        value_append(arena, paths, value_string(arena, root->place.source->path));
    add_uploads(arena, paths, contract->root);
    if (log)
        value_append(arena, paths, log);
    return paths;
}

double contract_budget(const struct value *contract)
{
    enum { LEAST_BUDGET = 10000 };
    const struct value *given = value_at(contract, "limits.max_requests");

    return given ? value_double(given) : LEAST_BUDGET;
}
