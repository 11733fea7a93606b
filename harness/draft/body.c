#include "body.h"

#include "kontrak/data/jsonpath.h"
#include "kontrak/data/template.h"
#include "kontrak/draft/words.h"
#include "sample.h"

#include <string.h>

enum { MAX_SPOTS = 1000, MAX_SPOT_DEPTH = 3, MAX_EXAMPLES = 50 };

/* A ${ref} may start and end with any kind of character. */
static const char *const refs[] = {"a1B2c3D4e5F6g7H8i9Jz", "7kL0mN1oP2qR3sT4uVw5", "Xy6Z7aB8cD9eF0gH1iJQ"};
static const char uuid[] = "7b1f6c52-3d0e-4a9b-8c47-5e2a90d1f634";

struct facets body_facets(const struct body *body)
{
    return facets_of_schema(body->arena, body->content.schema);
}

static bool is_binary(const struct facets *facets)
{
    const char *type = value_text(facets_keyword(facets, "contentMediaType"));

    if (value_is_text(facets_keyword(facets, "format"), "binary"))
        return true;
    return type && !text_mentions(type, "json") && !facets_keyword(facets, "contentEncoding");
}

bool body_takes_file(const struct body *body, const struct value *name)
{
    if (!body->content.is_multipart)
        return false;
    struct facets all = body_facets(body), member = facets_of_member(&all, value_bytes(name)),
                  item = facets_of_item(&member, 0);

    return is_binary(&member) || is_binary(&item);
}

static bool is_read_only(const struct facets *facets)
{
    return value_is_true(facets_keyword(facets, "readOnly"));
}

static const struct value *without_read_only(const struct value *value, const struct facets *facets)
{
    struct arena *arena = facets->arena;

    if (value_is_scalar(value) || facets->count == 0)
        return value;
    struct value *changed = value->type == VALUE_LIST ? value_list(arena) : value_map(arena);

    FOR_ITEMS (item, value) {
        struct facets inner = facets_of_item(facets, changed->count);

        value_append(arena, changed, without_read_only(item, &inner));
    }
    FOR_MEMBERS (member, value) {
        struct facets inner = facets_of_member(facets, value_bytes(member->key));

        if (!is_read_only(&inner))
            value_add(arena, changed, member->key, without_read_only(member->value, &inner));
    }
    return changed;
}

static int resolve_call(const struct value **out, struct arena *arena, const struct template_part *part,
                        void *context, struct error *err)
{
    (void)context, (void)err;
    *out = part->is_call || strcmp(part->name, "key") == 0 ? value_string(arena, uuid) : NULL;
    return 0;
}

/* The environment is that of the audit to come, so it cannot be asked. */
static const struct value *stand_in_for(struct arena *arena, const struct value *scalar,
                                        const void *stand_ins)
{
    const struct value *stand_in = scalar->is_template ? value_get(stand_ins, scalar->text) : NULL;

    (void)arena;
    return stand_in ? stand_in : scalar;
}

static const struct value *as_sent(const struct body *body, const char *ref)
{
    struct scope scope = {.variables = body->stand_ins, .resolve = resolve_call};
    const struct value *value = body->value, *filled;
    struct error unused;

    if (body->environment_stand_ins->count > 0)
        value = value_change_scalars(body->arena, value, stand_in_for, body->environment_stand_ins);
    value_set(body->arena, body->stand_ins, "ref", value_string(body->arena, ref));
    if (template_fill(&filled, body->arena, value, &scope, &unused) < 0)
        return body->value;
    return filled;
}

const char *body_misfit(const struct body *body)
{
    for (size_t i = 0; body->value && body->content.schema && i < COUNT_OF(refs); i++) {
        const struct value *sent = as_sent(body, refs[i]);
        struct violation violation;
        enum match match =
            schema_validate_body(&violation, body->arena, body->content.schema, sent, DIRECTION_REQUEST);

        *body->is_too_hard = *body->is_too_hard || match == MATCH_UNKNOWN;
        if (match != MATCH_YES)
            return violation_describe(body->arena, &violation);
    }
    return NULL;
}

bool ref_fits(struct arena *arena, const struct schema *schema)
{
    for (size_t i = 0; i < COUNT_OF(refs); i++)
        if (!sample_fits(arena, schema, value_string(arena, refs[i])))
            return false;
    return true;
}

bool body_try(struct body *body, const struct spot *spot, const struct value *value)
{
    struct body changed = *body, alone = *body;
    const struct jsonpath *path;
    struct error unused;

    alone.value = value;
    alone.content.schema = spot->facets.count > 0 ? spot->facets.items[0] : NULL;
    if (*body->is_too_hard || jsonpath_parse(&path, body->arena, bytes_of(spot->path), &unused) < 0 ||
        !(changed.value = jsonpath_edit(body->arena, path, body->value, value)) ||
        (body_misfit(&changed) && (body_misfit(&alone) || !body_misfit(body))))
        return false;
    *body = changed;
    return true;
}

const struct value *spot_now(const struct body *body, const struct spot *spot)
{
    const struct jsonpath *path;
    struct error unused;

    if (jsonpath_parse(&path, body->arena, bytes_of(spot->path), &unused) < 0)
        return NULL;
    return value_item(jsonpath_select(body->arena, path, body->value), 0);
}

bool spot_is_taken(const struct body *body, const struct spot *spot)
{
    const struct value *now = spot_now(body, spot);

    return now && now->is_template;
}

const struct value *body_member(const struct body *body, const char *name)
{
    const char *folded = words_folded(body->arena, name);

    for (size_t i = 0; i < body->spot_count; i++)
        if (body->spots[i].is_own && strcmp(body->spots[i].folded, folded) == 0)
            return spot_now(body, &body->spots[i]);
    return NULL;
}

const char *names_unwrapped(struct arena *arena, const char *names, const char *noun)
{
    const char *rest = strchr(names, '.');

    if (!rest)
        return names;
    const char *first = arena_copy(arena, names, (size_t)(rest - names));

    return strcmp(first, "data") == 0 || (*noun && text_ends_with(first, noun)) ? rest + 1 : names;
}

static void add_spot(struct body *body, const struct spot *parent, const struct value *name)
{
    struct spot spot = {.path = jsonpath_member(body->arena, parent->path, value_bytes(name)),
                        .name = name->text,
                        .folded = words_folded(body->arena, name->text),
                        .value = value_get(parent->value, name->text),
                        .facets = facets_of_member(&parent->facets, value_bytes(name)),
                        .depth = parent->depth + 1};

    if (spot.depth == 1 && body_takes_file(body, name))
        return;
    spot.names = parent->names ? arena_printf(body->arena, "%s.%s", parent->names, spot.folded) : spot.folded;
    spot.is_own = !strchr(names_unwrapped(body->arena, spot.names, body->noun), '.');
    if (body->spot_count < MAX_SPOTS && text_is_one_line(value_bytes(name)) && !strstr(name->text, "${") &&
        !is_read_only(&spot.facets) &&
        (spot.value || !value_is_true(facets_keyword(&spot.facets, "deprecated"))))
        ARENA_PUSH(body->arena, body->spots, body->spot_count, spot);
}

static void add_spots_below(struct body *body, struct spot parent)
{
    if (value_item(parent.value, 0)) {
        parent.path = arena_printf(body->arena, "%s[0]", parent.path);
        parent.names = parent.names ? arena_printf(body->arena, "%s.0", parent.names) : NULL;
        parent.value = parent.value->items[0];
        parent.facets = facets_of_item(&parent.facets, 0);
    }
    if (!value_is(parent.value, VALUE_MAP) || parent.depth == MAX_SPOT_DEPTH)
        return;
    FOR_MEMBERS (member, parent.value)
        add_spot(body, &parent, member->key);
    FOR_ITEMS (name, facets_names(&parent.facets, "properties"))
        if (!value_get(parent.value, name->text))
            add_spot(body, &parent, name);
}

/* Keeps the first candidate until one fits, and says whether this one does. */
static bool consider(struct body *body, const struct value *value, const char *example)
{
    struct facets facets = body_facets(body);
    struct body candidate = *body;
    bool needs_fields = body->content.is_form || body->content.is_multipart;

    if (!value || value->type == VALUE_NULL || (needs_fields && value->type != VALUE_MAP))
        return false;
    candidate.value = without_read_only(value, &facets);
    candidate.example = example;

    bool fits = !body_misfit(&candidate);

    if (fits || !body->value)
        *body = candidate;
    return fits;
}

static void choose_value(struct body *body, const struct value *examples)
{
    for (size_t i = 0; i < examples->count && i < MAX_EXAMPLES && !*body->is_too_hard; i++)
        if (consider(body, sample_copy(body->arena, examples->members[i].value),
                     examples->members[i].key->text))
            return;
    if (body->content.schema)
        consider(body, sample_of(body->arena, body->content.schema, ""), NULL);
}

struct body body_new(struct arena *arena, const char *noun)
{
    return (struct body){.arena = arena,
                         .noun = words_folded(arena, noun),
                         .stand_ins = value_map(arena),
                         .environment_stand_ins = value_map(arena),
                         .is_too_hard = ARENA_NEW(arena, bool)};
}

void body_check(struct openapi *api, const struct endpoint *endpoint, const struct content *content)
{
    struct facets facets = facets_of_schema(api->arena, content->schema);

    if (content->is_foreign)
        openapi_fault(api, endpoint->node.value, "its body is neither JSON nor a form");
    /* Only a schema says which parts are files. */
    if (content->fault && !content->schema && !api->fault &&
        (content->is_multipart || content_examples(api, content)->count == 0))
        api->fault = content->fault;
    if (content->is_multipart && facets_names(&facets, "properties")->count == 0)
        openapi_fault(api, endpoint->node.value, "the document does not name the parts of its body");
}

struct body body_make(struct openapi *api, const struct endpoint *endpoint)
{
    struct body body = body_new(api->arena, endpoint->noun);

    body.content = content_of_request(api, endpoint);
    body_check(api, endpoint, &body.content);
    if (!body.content.node.value)
        return body;
    choose_value(&body, content_examples(api, &body.content));
    if (!body.value)
        body.value = value_map(api->arena);
    return body;
}

void body_find_spots(struct body *body)
{
    add_spots_below(body, (struct spot){.path = "$", .value = body->value, .facets = body_facets(body)});
    for (size_t i = 0; i < body->spot_count; i++)
        add_spots_below(body, body->spots[i]);
}
