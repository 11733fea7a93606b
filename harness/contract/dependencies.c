#include "dependencies.h"

#include "kontrak/model/dependency.h"
#include "shape.h"

#include <string.h>

/* Each is compared with every other, and with every call. */
enum { MAX_ROUTES = 1000 };

int dependencies_check_name(struct arena *arena, const struct value *root, const struct value *name,
                            struct error *err)
{
    if (dependency_route(root, name->text))
        return 0;
    return error_at(err, name->place, "\"%s\" is not a route of the dependencies, as DEPENDENCY.ROUTE%s",
                    name->text, hint_among(arena, name->text, dependency_routes(arena, root)));
}

/* Whatever their {segments} are named. */
static bool is_same_path(const char *a, const char *b)
{
    while (*a && *a == *b) {
        bool is_segment = *a == '{';

        a += is_segment ? strcspn(a, "/") : 1;
        b += is_segment ? strcspn(b, "/") : 1;
    }
    return *a == *b;
}

static bool take_same_calls(const struct value *root, const struct member *a, const struct member *b)
{
    const char *method = value_text(value_get(a->value, "method")),
               *other_method = value_text(value_get(b->value, "method"));

    if (method && other_method && strcasecmp(method, other_method) != 0)
        return false;
    return is_same_path(value_text(value_get(a->value, "path")), value_text(value_get(b->value, "path"))) &&
           value_equal(dependency_address(dependency_of_route(root, a->key->text)),
                       dependency_address(dependency_of_route(root, b->key->text)));
}

static int check_route(struct arena *arena, const struct value *dependency, const struct member *route,
                       struct error *err)
{
    static const char *const response_keys[] = {"status", "headers", "json"};
    const struct value *routes = value_get(dependency, "routes"), *undone = value_get(route->value, "undoes");

    if (undone && (!value_get(routes, undone->text) || value_get(routes, undone->text) == route->value))
        return error_at(err, undone->place, "\"%s\" is not another route of the same dependency%s",
                        undone->text, hint_among(arena, undone->text, routes));
    for (size_t i = 0; i < COUNT_OF(response_keys) && value_get(dependency, "upstream"); i++)
        if (value_get(route->value, response_keys[i]))
            return error_at(err, value_get(route->value, response_keys[i])->place,
                            "%s has \"%s\", but its response comes from upstream; remove one of the two",
                            route->key->text, response_keys[i]);
    return 0;
}

int dependencies_check(struct arena *arena, const struct value *root, struct error *err)
{
    const struct value *routes = dependency_routes(arena, root);

    if (routes->count > MAX_ROUTES)
        return error_at(err, value_get(root, "dependencies")->place, "dependencies has more than %d routes",
                        MAX_ROUTES);
    FOR_MEMBERS (route, routes) {
        if (check_route(arena, dependency_of_route(root, route->key->text), route, err) < 0)
            return -1;
        for (const struct member *earlier = routes->members; earlier < route; earlier++)
            if (take_same_calls(root, earlier, route))
                return error_at(err, value_get(route->value, "path")->place,
                                "%s takes the same calls as %s, at the same address", route->key->text,
                                earlier->key->text);
    }
    return 0;
}
