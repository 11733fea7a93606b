/* What no document tells: which states follow which. */
#include "parts.h"

#include <string.h>

enum { MAX_STATES = 12 };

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
        struct value *lifecycle = value_pair(arena, "initial", initial);

        value_set(arena, lifecycle, "transitions", value_pair(arena, initial->items[0]->text, later));
        stub = lifecycle;
    }
    if (strcmp(state.path, "$.status") != 0)
        yaml_writer_entry(&draft->writer, "state", value_string(arena, state.path));
    yaml_writer_stub(
        &draft->writer,
        "Say which states a new resource may have, and which may follow each. These moves are a guess.",
        "lifecycle", stub);
}
