#include "kontrak/engine/catalogue.h"

#include "kontrak/data/document.h"

const char *check_id(const struct value *check)
{
    return value_text(value_get(check, "id"));
}

const struct value *check_named(const struct value *checks, const char *id)
{
    FOR_ITEMS (check, checks)
        if (value_is_text(value_get(check, "id"), id))
            return check;
    return NULL;
}

int catalogue_load(struct catalogue *out, struct arena *arena, struct error *err)
{
    const struct value *index, *group;

    if (document_embedded(&index, arena, "scenarios/catalogue.yaml", err) < 0)
        return -1;
    *out = (struct catalogue){value_list(arena), value_map(arena), value_get(index, "checklist"),
                              value_get(index, "signals")};
    FOR_ITEMS (name, value_get(index, "groups")) {
        if (document_embedded(&group, arena, arena_printf(arena, "scenarios/checks/%s.yaml", name->text),
                              err) < 0)
            return -1;
        FOR_ITEMS (check, value_get(group, "checks"))
            value_append(arena, out->checks, check);
        FOR_ITEMS (recording, value_get(group, "recordings"))
            value_add(arena, out->recordings, value_get(recording, "id"), recording);
    }
    return 0;
}
