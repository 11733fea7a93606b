/* What no document tells: which states follow which. */
#include "parts.h"

#include <string.h>

enum { MAX_STATES = 12 };

void write_lifecycle_stub(struct draft *draft, const struct operation *operation)
{
    struct arena *arena = draft->arena;
    struct field state = operation_field(operation, "status");
    struct value *initial = value_list(arena), *later = value_list(arena);
    const struct value *stub =
        tree_of(arena, "{initial: [pending], transitions: {pending: [succeeded, failed]}}");

    if (!state.path)
        state = operation_field(operation, "state");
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
