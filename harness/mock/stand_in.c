#include "stand_in.h"

#include "kontrak/base/encoding.h"
#include "kontrak/client/intent.h"
#include "kontrak/data/form.h"
#include "kontrak/mock/route.h"

#include <string.h>

/* What the route's templates are filled in from. */
struct call_scope {
    struct value *names;
    const struct value *path;
    struct draws draws;
};

/* A map of the {segments}; NULL if the path does not fit. */
static const struct value *match_path(struct arena *arena, const char *pattern, const char *path)
{
    struct value *segments = value_map(arena);

    while (*pattern == '/' && *path == '/') {
        struct bytes wanted = {pattern + 1, strcspn(pattern + 1, "/")},
                     asked = {path + 1, strcspn(path + 1, "/?")};
        struct bytes decoded = percent_decode(arena, asked);

        if (*wanted.data == '{' && asked.length > 0)
            value_set(arena, segments, arena_copy(arena, wanted.data + 1, wanted.length - 2),
                      value_from_bytes(arena, decoded));
        else if (!bytes_equal(decoded, percent_decode(arena, wanted)))
            return NULL;
        pattern = wanted.data + wanted.length;
        path = asked.data + asked.length;
    }
    return !*pattern && (!*path || *path == '?') ? segments : NULL;
}

bool stand_in_matches(const struct stand_in *route, struct exchange *arrival, const char *path)
{
    const char *method = value_text(value_get(route->route, "method"));

    if (method && strcasecmp(method, arrival->method) != 0)
        return false;

    struct arena *arena = arena_new();
    bool matches = match_path(arena, value_text(value_get(route->route, "path")), path) != NULL;

    arena_free(arena);
    return matches;
}

/* What a call lacks is null, as a real service leaves an optional member. */
static int resolve(const struct value **out, struct arena *arena, const struct template_part *part,
                   void *context, struct error *err)
{
    struct call_scope *scope = context;

    if (!route_below(part->name, "request."))
        return draws_resolve(out, arena, part, &scope->draws, err);
    *out = strcmp(part->name, "request.path") == 0
               ? scope->path
               : value_at(scope->names, route_below(part->name, "request."));
    if (!*out)
        *out = &value_null;
    return 0;
}

bool stand_in_respond(const struct stand_in *route, const struct run *run, struct exchange *arrival,
                      const char *path)
{
    struct arena *arena = arrival->arena;
    size_t length = strcspn(path, "?");
    struct call_scope scope = {value_map(arena), value_string(arena, arena_copy(arena, path, length)),
                               .draws = {.arena = arena}};
    const struct value *fields = exchange_fields(arrival);

    if (fields) {
        value_set(arena, scope.names, "json", fields);
        value_set(arena, scope.names, "form", fields);
    }
    value_set(arena, scope.names, "query", form_read(arena, bytes_of(path[length] ? path + length + 1 : "")));
    value_set(arena, scope.names, "path",
              match_path(arena, value_text(value_get(route->route, "path")), path));
    return route_respond(route->route, arrival,
                         &(struct scope){run->variables, .resolve = resolve, .context = &scope});
}
