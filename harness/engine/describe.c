#include "kontrak/engine/describe.h"

#include "kontrak/data/yaml.h"
#include "kontrak/script/script.h"

static void add_listed(struct buffer *out, const char *text)
{
    if (text)
        buffer_printf(out, "%s%s", out->length ? ", " : "", text);
}

static const char *needs_of(struct arena *arena, const struct value *check)
{
    const struct value *about = value_get(check, "for");
    struct buffer needs = buffer_new(arena);

    if (value_is_text(about, "history"))
        return "kontrak explore";
    add_listed(&needs, value_is_text(about, "operation") ? "operations" : value_text(about));
    if (!value_is_text(value_get(check, "with"), "idempotency"))
        add_listed(&needs, value_text(value_get(check, "with")));
    if (value_is_text(value_get(check, "causes"), "signals"))
        add_listed(&needs, arena_printf(arena, "%s.signals", about->text));
    FOR_ITEMS (need, value_get(check, "needs"))
        add_listed(&needs, need_describe(arena, need));
    if (value_is_text(about, "rate_limit"))
        add_listed(&needs, "loopback or --allow-storm");
    return needs.data;
}

json_t *describe_check(const struct catalogue *catalogue, const struct value *check)
{
    static const char *const keys[] = {"id", "title", "level", "does", "why", "fix"};
    struct arena *arena = arena_new();
    struct buffer answers = buffer_new(arena);
    json_t *words = json_object();

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set_new(words, keys[i], json_string(value_text(value_get(check, keys[i]))));
    FOR_ITEMS (item, catalogue->checklist)
        if (value_has_text(value_get(item, "checks"), value_get(check, "id")))
            add_listed(&answers, check_id(item));
    json_object_set_new(words, "needs", json_string(needs_of(arena, check)));
    json_object_set_new(words, "answers", json_string(answers.data));
    arena_free(arena);
    return words;
}

static void gather(struct value *found, struct arena *arena, const struct catalogue *catalogue,
                   const struct value *script);

static void gather_named(struct value *found, struct arena *arena, const struct catalogue *catalogue,
                         const struct value *name)
{
    const struct value *recording = value_get_bytes(catalogue->recordings, value_bytes(name));

    if (!recording || check_named(found, name->text))
        return;
    value_append(arena, found, recording);
    gather(found, arena, catalogue, recording);
}

static void gather(struct value *found, struct arena *arena, const struct catalogue *catalogue,
                   const struct value *script)
{
    const struct value *causes = value_get(script, "causes");

    gather_named(found, arena, catalogue, value_get(script, "control"));
    FOR_ITEMS (name, value_get(script, "uses"))
        gather_named(found, arena, catalogue, name);
    FOR_ITEMS (name, value_is_text(causes, "signals") ? catalogue->signals : causes)
        gather_named(found, arena, catalogue, name);
}

/* The id goes first, where merged keys stood in the file. */
static const struct value *tidied(struct arena *arena, const struct value *check)
{
    struct value *copy = value_map(arena);

    value_set(arena, copy, "id", value_get(check, "id"));
    FOR_MEMBERS (member, check)
        value_set(arena, copy, member->key->text, member->value);
    return copy;
}

int describe_as_yaml(struct bytes *out, struct arena *arena, const struct catalogue *catalogue,
                     const struct value *check, struct error *err)
{
    struct value *file = value_map(arena), *checks = value_list(arena), *recordings = value_list(arena);

    value_append(arena, checks, tidied(arena, check));
    gather(recordings, arena, catalogue, check);
    value_set(arena, file, "checks", checks);
    if (recordings->count > 0)
        value_set(arena, file, "recordings", recordings);
    return yaml_write(out, arena, file, err);
}
