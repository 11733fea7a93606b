/* A script's `intents` says how a named intent differs from a fresh one:
 *   as: IDENTITY, operation: NAME, key_length: N
 *   ref_of: INTENT, key_of: INTENT     the same as that one's
 *   key_near: INTENT                   its key, but for the last character */
#include "step.h"

#include "kontrak/client/action.h"
#include "kontrak/mock/inbox.h"

#include <string.h>

struct scope stage_scope(const struct stage *stage, const struct scope *parent)
{
    struct arena *arena = stage->context.arena;
    struct value *variables = value_map(arena);

    if (stage->is_plain_scenario)
        return (struct scope){.parent = parent};
    value_set(arena, variables, "contract", stage->context.run->contract);
    if (stage->the_case)
        value_set(arena, variables, "case", stage->the_case);
    if (stage->subject.section)
        value_set(arena, variables, "subject", stage->subject.section);
    return (struct scope){.parent = parent, .variables = variables};
}

static struct actor *blank_actor(struct stage *stage, struct subject subject, const char *tenant)
{
    struct actor *actor = ARENA_NEW(stage->context.arena, struct actor);

    actor->intent = intent_new(stage->context.arena, stage->context.run, subject, tenant);
    if (stage->context.run->callback_url && script_has_step(stage->script, "listen", NULL))
        intent_set(actor->intent, "callback_url",
                   value_string(stage->context.arena, inbox_address(stage->context.run, actor->intent)));
    return actor;
}

static int set_up(struct case_context *context, struct actor *actor)
{
    struct intent *intent = actor->intent;

    if (actions_run(context, intent, value_get(intent->subject.section, "setup")) < 0)
        return -1;
    if (value_get(intent->subject.section, "sequence") && !intent_get(intent, "resource_id"))
        intent_set(intent, "resource_id", intent_get(intent, "ref"));
    return 0;
}

int actor_new(struct actor **out, struct stage *stage, struct case_context *context, const char *tenant)
{
    *out = blank_actor(stage, stage->subject, tenant);
    return set_up(context, *out);
}

static int borrow(struct stage *stage, struct intent *intent, const char *variable,
                  const struct value *lender)
{
    struct actor *other;

    if (!lender)
        return 0;
    if (actor_named(&other, stage, value_text(lender)) < 0)
        return -1;
    intent_set(intent, variable, intent_get(other->intent, variable));
    return 0;
}

static void alter_last_character(struct intent *intent)
{
    struct bytes key = value_bytes(intent_get(intent, "key"));
    char *near = arena_copy(intent->arena, key.data, key.length);

    if (key.length > 0)
        near[key.length - 1] = near[key.length - 1] == '7' ? '8' : '7';
    intent_set(intent, "key", value_string(intent->arena, near));
}

static int shape(struct stage *stage, struct intent *intent, const struct value *traits)
{
    if (value_size(value_get(traits, "key_length")) > 0)
        intent_set(intent, "key", intent_fresh_key(intent, value_size(value_get(traits, "key_length"))));
    if (borrow(stage, intent, "ref", value_get(traits, "ref_of")) < 0 ||
        borrow(stage, intent, "key", value_get(traits, "key_of")) < 0 ||
        borrow(stage, intent, "key", value_get(traits, "key_near")) < 0)
        return -1;
    if (value_get(traits, "key_near"))
        alter_last_character(intent);
    return 0;
}

void actor_rename(struct stage *stage, struct actor *actor, const char *name)
{
    actor->name = name;
    ARENA_PUSH(stage->context.arena, stage->actors, stage->actor_count, actor);
}

int actor_named(struct actor **out, struct stage *stage, const char *name)
{
    const struct value *traits = value_get(value_get(stage->script, "intents"), name);
    struct subject subject = stage->subject;
    struct case_context *context = &stage->context;
    struct error err = {0};

    for (size_t i = stage->actor_count; i-- > 0;) {
        *out = stage->actors[i];
        if (strcmp((*out)->name, name) == 0)
            return 0;
    }
    struct scope scope = stage_scope(stage, context->run->variables);

    if (traits && template_fill(&traits, context->arena, traits, &scope, &err) < 0)
        return finding_error(&context->finding, &err);
    if (value_text(value_get(traits, "operation"))) {
        subject.name = value_text(value_get(traits, "operation"));
        subject.section = value_get(value_get(context->run->contract, "operations"), subject.name);
    }
    *out = blank_actor(stage, subject, value_text(value_get(traits, "as")));
    actor_rename(stage, *out, name);
    if (shape(stage, (*out)->intent, traits) < 0 || set_up(context, *out) < 0)
        return -1;
    return probe_take_baseline(stage, context, *out);
}
