#include "kontrak/model/dependency.h"

#include <string.h>

const struct value *dependency_route(const struct value *contract, const char *name)
{
    size_t length = strcspn(name, ".");
    const struct value *dependency =
        value_get_bytes(value_get(contract, "dependencies"), (struct bytes){name, length});

    return name[length] ? value_get(value_get(dependency, "routes"), name + length + 1) : NULL;
}

const struct value *dependency_of_route(const struct value *contract, const char *name)
{
    if (!dependency_route(contract, name))
        return NULL;
    return value_get_bytes(value_get(contract, "dependencies"), (struct bytes){name, strcspn(name, ".")});
}

const struct value *dependency_routes(struct arena *arena, const struct value *contract)
{
    struct value *routes = value_map(arena);

    FOR_MEMBERS (dependency, value_get(contract, "dependencies"))
        FOR_MEMBERS (route, value_get(dependency->value, "routes"))
            value_add(
                arena, routes,
                value_string(arena, arena_printf(arena, "%s.%s", dependency->key->text, route->key->text)),
                route->value);
    return routes;
}

static void add_probed(struct arena *arena, struct value *names, const struct value *probe)
{
    const struct value *name = value_get(probe, "dependency");

    if (name && !value_has_text(names, name))
        value_append(arena, names, name);
}

const struct value *dependency_routes_probed(struct arena *arena, const struct value *section)
{
    struct value *names = value_list(arena);

    add_probed(arena, names, value_get(section, "effects"));
    FOR_ITEMS (probe, value_get(section, "effects"))
        add_probed(arena, names, probe);
    return names;
}

const struct value *dependency_address(const struct value *dependency)
{
    const struct value *listen = value_get(dependency, "listen");

    return value_is_scalar(listen) ? listen : value_get(listen, "address");
}
