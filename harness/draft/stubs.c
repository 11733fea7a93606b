/* What no document tells: how to count effects, and which states follow which. */
#include "parts.h"

#include <string.h>

enum { MAX_STATES = 12 };

/* Where the response of a GET on the same path has its list; NULL if there is none. */
static const char *listed_at(struct openapi *api, const struct endpoint *lister, const char *noun)
{
    const char *const wrappers[] = {
        "",        "data",    "items",
        "results", "content", arena_printf(api->arena, "%ss", words_folded(api->arena, noun))};
    struct nodes successes = endpoint_responses(api, lister, "2");

    for (size_t i = 0; successes.count > 0 && i < COUNT_OF(wrappers); i++) {
        struct field list = field_at(field_of_response(api, successes.items[0]), wrappers[i]);

        if (list.path && facets_keyword(&list.facets, "items"))
            return list.path;
    }
    return NULL;
}

void write_effects_stub(struct draft *draft, const struct operation *operation)
{
    struct arena *arena = draft->arena;
    const struct endpoint *lister = endpoint_find(&draft->api, "GET", operation->endpoint->shape);
    const char *list = lister ? listed_at(&draft->api, lister, lister->noun) : NULL;
    const struct spot *ref = operation->body.ref;

    if (!list || !ref || ref->depth > 1) {
        yaml_writer_stub(
            &draft->writer,
            "A probe counts how often ${ref} took effect. Without one, only ids and statuses are judged.",
            "effects", tree_of(arena, "{path: /CHANGE_ME, query: {reference: '${ref}'}, items: '$[*]'}"));
        return;
    }
    bool is_whole;
    struct value *probe = value_clone(arena, request_about(draft, operation, lister, &is_whole));
    const char *spelling = value_text(value_get(operation->body.value, ref->name));

    if (!spelling || strpbrk(spelling, "'\\"))
        spelling = "${ref}";
    value_set(arena, probe, "items", template_of(arena, "%s[?@%s == '%s']", list, ref->path + 1, spelling));
    yaml_writer_stub(
        &draft->writer,
        "A probe counts how often ${ref} took effect. This one holds only if the list is not cut into pages.",
        "effects", probe);
}

static struct field state_of(const struct operation *operation)
{
    const char *const wrappers[] = {"", "data", "result",
                                    words_folded(operation->body.arena, operation->endpoint->noun)};
    struct field state = {0};

    for (size_t i = 0; !state.path && i < COUNT_OF(wrappers) * 2; i++)
        state = field_at(operation->response, arena_printf(operation->body.arena, "%s.%s", wrappers[i / 2],
                                                           i % 2 ? "state" : "status"));
    return state;
}

void write_lifecycle_stub(struct draft *draft, const struct operation *operation)
{
    struct arena *arena = draft->arena;
    struct field state = state_of(operation);
    struct value *initial = value_list(arena), *later = value_list(arena);
    const struct value *stub =
        tree_of(arena, "{initial: [pending], transitions: {pending: [succeeded, failed]}}");

    if (!state.path)
        return;
    FOR_ITEMS (name, facets_keyword(&state.facets, "enum"))
        if (name->type == VALUE_STRING && text_is_one_line(value_bytes(name)) && !strstr(name->text, "${") &&
            later->count < MAX_STATES)
            value_append(arena, initial->count == 0 ? initial : later, name);
    if (initial->count > 0) {
        struct value *lifecycle = pair_of(arena, "initial", initial);

        value_set(arena, lifecycle, "transitions", pair_of(arena, initial->items[0]->text, later));
        stub = lifecycle;
    }
    if (strcmp(state.path, "$.status") != 0)
        yaml_writer_entry(&draft->writer, "state", value_string(arena, state.path));
    yaml_writer_stub(
        &draft->writer,
        "Say which states a new resource may have, and which may follow each. These moves are a guess.",
        "lifecycle", stub);
}
