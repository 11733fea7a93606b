/* The parts of a multipart body. No document has a file to upload, so each comes from the environment. */
#include "parts.h"

#include "kontrak/data/json.h"

#include <string.h>

const struct value *draft_file(struct draft *draft, const char *part)
{
    const char *name = words_upper(draft->arena, part), *variable = "API_FILE";

    if (*name && strcmp(name, "FILE") != 0)
        variable = arena_printf(draft->arena, "API_FILE_%s", name);
    return draft_variable(draft, variable,
                          arena_printf(draft->arena, "the path of a file to upload as %s", part));
}

/* The document may give several, or a range such as all images. */
static const char *media_type_of(const struct body *body, const struct value *name,
                                 const struct facets *facets)
{
    const struct value *encoding = value_get(value_get(body->content.node.value, "encoding"), name->text);
    const char *types = value_text(value_get(encoding, "contentType"));

    if (!types)
        types = value_text(facets_keyword(facets, "contentMediaType"));
    if (!types)
        return NULL;
    const char *first = arena_copy(body->arena, types, strcspn(types, ", ;"));

    return text_is_one_line(bytes_of(first)) && strchr(first, '/') && !strchr(first, '*') ? first : NULL;
}

static void add_file(struct value *parts, struct draft *draft, const struct body *body,
                     const struct value *name)
{
    struct facets all = body_facets(body), facets = facets_of_member(&all, value_bytes(name));
    struct value *part = value_pair(body->arena, "file", draft_file(draft, name->text));
    const char *type = media_type_of(body, name, &facets);

    if (type)
        value_set(body->arena, part, "type", value_string(body->arena, type));
    value_add(body->arena, parts, name, part);
}

/* Those that are required, or else the first: an upload with no file is seldom meant. */
static void add_files(struct value *parts, struct draft *draft, const struct body *body)
{
    struct facets facets = body_facets(body);
    const struct value *first = NULL;
    size_t before = parts->count;

    FOR_ITEMS (name, facets_names(&facets, "properties")) {
        if (!body_takes_file(body, name))
            continue;
        if (!first)
            first = name;
        if (value_has_text(facets_names(&facets, "required"), name))
            add_file(parts, draft, body, name);
    }
    if (first && parts->count == before)
        add_file(parts, draft, body, first);
}

static const struct value *as_in_a_template(struct arena *arena, const struct value *scalar,
                                            const void *unused)
{
    (void)unused;
    if (scalar->type != VALUE_STRING || scalar->is_template)
        return scalar;
    return value_string(arena, template_literal(arena, scalar->text));
}

/* A list is a part for each item, and a contract names a part once. An object is sent as JSON. */
static const struct value *text_part(struct arena *arena, const struct value *value)
{
    if (value->type == VALUE_LIST)
        value = value_item(value, 0);
    if (!value || value->type == VALUE_NULL)
        return NULL;
    if (value_is_scalar(value))
        return value;
    return template_of(arena, "%s",
                       json_text(arena, value_change_scalars(arena, value, as_in_a_template, NULL)));
}

const struct value *upload_parts(struct draft *draft, const struct body *body)
{
    struct value *parts = value_map(body->arena);
    struct facets facets = body_facets(body);

    FOR_MEMBERS (member, body->value) {
        const struct value *text = text_part(body->arena, member->value);

        if (text && !body_takes_file(body, member->key))
            value_add(body->arena, parts, member->key, text);
    }
    add_files(parts, draft, body);
    /* Such a body cannot be empty. */
    if (parts->count == 0)
        value_add(body->arena, parts, value_item(facets_names(&facets, "properties"), 0),
                  value_string(body->arena, ""));
    return parts;
}
