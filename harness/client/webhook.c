#include "kontrak/client/webhook.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int resolve(const struct value **out, struct arena *arena, const struct template_part *part,
                   void *context, struct error *err)
{
    struct webhook *webhook = context;
    long offset = 0;

    if (!part->is_call || strcmp(part->name, "occurred") != 0 || part->argument_count == 0)
        return draws_resolve(out, arena, part, &webhook->draws, err);
    if (part->argument_count > 1)
        clock_parse_offset(&offset, part->arguments[1]);
    *out = value_string(arena, clock_format(arena, part->arguments[0], (long long)webhook->occurred, offset));
    return 0;
}

const struct value *webhook_state(const struct value *receiver, size_t rank)
{
    const struct value *name = value_item(value_get(receiver, "sequence"), rank);

    return value_get_bytes(value_get(receiver, "states"), value_bytes(name));
}

static void set_state(struct arena *arena, struct value *variables, const struct value *receiver, size_t rank)
{
    value_set(arena, variables, "state", value_item(value_get(receiver, "sequence"), rank));
    value_set(arena, variables, "event_type", value_get(webhook_state(receiver, rank), "type"));
}

struct webhook *webhook_new(const struct intent *intent, const struct value *receiver, size_t rank,
                            long long version, double occurred)
{
    struct arena *arena = intent->arena;
    struct webhook *webhook = ARENA_NEW(arena, struct webhook);
    struct value *variables = value_map(arena);

    *webhook = (struct webhook){
        intent, receiver, rank, variables, .draws = {.arena = arena}, .occurred = floor(occurred)};
    webhook->state_scope =
        (struct scope){&intent->scope, .variables = value_get(webhook_state(receiver, rank), "vars")};
    webhook->scope = (struct scope){&webhook->state_scope, variables, resolve, .context = webhook};
    set_state(arena, variables, receiver, rank);
    value_set(arena, variables, "event_id",
              value_string(arena, arena_printf(arena, "evt_%s", random_alphanumeric(arena, 24))));
    value_set(arena, variables, "version", value_integer(arena, version));
    value_set(arena, variables, "occurred_at", value_string(arena, clock_rfc3339(arena, webhook->occurred)));
    value_set(arena, variables, "occurred_unix", value_integer(arena, (long long)webhook->occurred));
    return webhook;
}

static const struct webhook *overlaid(struct arena *arena, const struct webhook *webhook,
                                      const struct value *variables)
{
    struct webhook *changed = ARENA_NEW(arena, struct webhook);

    *changed = *webhook;
    changed->scope = (struct scope){.parent = &webhook->scope, .variables = variables};
    return changed;
}

const struct webhook *webhook_with(const struct webhook *webhook, const struct value *variables)
{
    return overlaid(webhook->intent->arena, webhook, variables);
}

const struct webhook *webhook_as_last(struct arena *arena, const struct webhook *webhook)
{
    size_t last = value_count(value_get(webhook->receiver, "sequence")) - 1;
    const struct value *vars = value_get(webhook_state(webhook->receiver, last), "vars");
    struct value *variables = vars ? value_clone(arena, vars) : value_map(arena);

    set_state(arena, variables, webhook->receiver, last);
    return overlaid(arena, webhook, variables);
}
