/* Which operations the draft enables, and the list of the others. */
#include "parts.h"

#include "kontrak/base/suggest.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ENABLED = 4, MAX_LEFT_OUT = 100 };

static const char no_amount[] = "moves money and has no way to name a small amount";

static bool is_enabled(const struct draft *draft, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < draft->operation_count; i++)
        if (draft->operations[i].endpoint == endpoint)
            return true;
    return false;
}

static int enable(struct draft *draft, const struct endpoint *endpoint, bool is_named, struct error *err)
{
    if (draft->operation_count == 0)
        draft->base_path = server_base_path(&draft->api, endpoint);
    struct operation operation = operation_make(draft, endpoint);
    const struct error *fault = openapi_take_fault(&draft->api);

    if (fault) {
        value_set(draft->arena, draft->left_out, endpoint->name, value_string(draft->arena, fault->cause));
        return error_at(err, fault->place, "cannot draft %s: %s", endpoint->name, fault->cause);
    }
    if (operation.lacks_amount && !is_named) {
        value_set(draft->arena, draft->left_out, endpoint->name, value_string(draft->arena, no_amount));
        return error_set(err, "%s %s, so it is drafted only if you name it: --operation %s", endpoint->name,
                         no_amount, endpoint->name);
    }
    ARENA_PUSH(draft->arena, draft->operations, draft->operation_count, operation);
    return 0;
}

static int enable_named(struct draft *draft, const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    const struct endpoint *found = NULL;

    for (size_t i = 0; i < draft->api.endpoint_count; i++) {
        const struct endpoint *endpoint = &draft->api.endpoints[i];

        if (!endpoint->name)
            continue;
        if (strcmp(name, endpoint->name) == 0 ||
            (!found && *name && strcmp(name, node_text(endpoint->node, "operationId")) == 0))
            found = endpoint;
        suggestion_offer(&suggestion, endpoint->name);
    }
    if (found)
        return is_enabled(draft, found) ? 0 : enable(draft, found, true, err);
    const char *hint = suggestion_hint(draft->arena, &suggestion);

    return error_set(err, "%s has no operation \"%s\" that could create something%s", draft->api.root.file,
                     name, *hint ? hint : "; a draft without --operation lists them");
}

/* Those that need credentials go first, since the checks of authentication use the first operation. */
static int by_merit(const void *left, const void *right, void *api)
{
    const struct endpoint *a = *(const struct endpoint *const *)left,
                          *b = *(const struct endpoint *const *)right;
    int by_access = endpoint_is_public(api, a) - endpoint_is_public(api, b);

    if (by_access != 0)
        return by_access;
    if (a->is_step != b->is_step)
        return a->is_step - b->is_step;
    if (a->score != b->score)
        return b->score - a->score;
    return (a > b) - (a < b);
}

static bool has_same_access(const struct draft *draft, const struct endpoint *endpoint)
{
    const struct endpoint *best = draft->operation_count > 0 ? draft->operations[0].endpoint : endpoint;
    const struct value *wanted = value_item(endpoint_security(&draft->api, best), 0);

    if (endpoint_is_public(&draft->api, best) || !wanted)
        return true;
    FOR_ITEMS (requirement,
               endpoint_is_public(&draft->api, endpoint) ? NULL : endpoint_security(&draft->api, endpoint)) {
        size_t shared = 0;

        FOR_MEMBERS (scheme, requirement)
            if (value_get(wanted, scheme->key->text))
                shared++;
        if (shared == value_count(requirement))
            return true;
    }
    return false;
}

/* Why --operation would refuse it, or NULL. */
static const char *obstacle_to(struct draft *draft, const struct endpoint *endpoint)
{
    const char *known = value_text(value_get(draft->left_out, endpoint->name));

    if (known)
        return strcmp(known, no_amount) == 0 ? NULL : known;
    openapi_take_fault(&draft->api);
    operation_check(draft, endpoint);

    const struct error *fault = openapi_take_fault(&draft->api);

    return fault ? fault->cause : NULL;
}

static int refuse_document(struct draft *draft, struct error *err)
{
    for (size_t i = 0; i < draft->api.endpoint_count; i++)
        if (draft->api.endpoints[i].name && !obstacle_to(draft, &draft->api.endpoints[i]))
            return error_set(
                err,
                "no operation in %s seems to create something; name one if it does, as in --operation %s",
                draft->api.root.file, draft->api.endpoints[i].name);
    return error_set(err, "%s has no operation that creates something: no POST or PUT that can be drafted",
                     draft->api.root.file);
}

static int enable_best(struct draft *draft, struct error *err)
{
    const struct endpoint **ranked =
        ARENA_ARRAY(draft->arena, const struct endpoint *, draft->api.endpoint_count + 1);
    struct error later;
    size_t count = 0;

    for (size_t i = 0; i < draft->api.endpoint_count; i++)
        if (draft->api.endpoints[i].creates)
            ranked[count++] = &draft->api.endpoints[i];
    if (count == 0)
        return refuse_document(draft, err);
    qsort_r(ranked, count, sizeof *ranked, by_merit, &draft->api);
    for (size_t i = 0;
         i < count && draft->operation_count < MAX_ENABLED && draft->left_out->count < MAX_LEFT_OUT; i++)
        if (has_same_access(draft, ranked[i]) && (!ranked[i]->is_step || draft->operation_count == 0))
            enable(draft, ranked[i], false, i == 0 ? err : &later);
    return draft->operation_count > 0 ? 0 : -1;
}

int choose_operations(struct draft *draft, const struct value *names, struct error *err)
{
    FOR_ITEMS (name, names)
        if (enable_named(draft, name->text, err) < 0)
            return -1;
    return names ? 0 : enable_best(draft, err);
}

static void write_list(struct draft *draft, const char *heading, const struct value *lines)
{
    if (lines->count == 0)
        return;
    yaml_writer_gap(&draft->writer);
    yaml_writer_comment(&draft->writer, "%s", heading);
    FOR_ITEMS (line, lines)
        yaml_writer_comment(&draft->writer, "  %s", line->text);
}

void write_other_operations(struct draft *draft)
{
    struct arena *arena = draft->arena;
    struct value *creating = value_list(arena), *others = value_list(arena), *refused = value_list(arena);

    for (size_t i = 0; i < draft->api.endpoint_count; i++) {
        const struct endpoint *endpoint = &draft->api.endpoints[i];

        if (!endpoint->name || is_enabled(draft, endpoint))
            continue;
        const char *obstacle = obstacle_to(draft, endpoint),
                   *note = value_get(draft->left_out, endpoint->name) ? no_amount : "";

        if (!obstacle)
            value_append(arena, endpoint->creates ? creating : others,
                         value_string(arena, arena_printf(arena, "%-36s %s %s %s", endpoint->name,
                                                          endpoint->method, endpoint->path, note)));
        else if (endpoint->creates)
            value_append(arena, refused,
                         value_string(arena, arena_printf(arena, "%s %s: %s", endpoint->method,
                                                          endpoint->path, obstacle)));
    }
    write_list(draft, "These also create something. Pick with --operation NAME, once for each that you want:",
               creating);
    write_list(draft, "These do not seem to create anything, but --operation takes them too:", others);
    write_list(draft, "These cannot be drafted, and have to be written by hand:", refused);
}
