/* One step, from YAML to its kind's struct. */
#include "parts.h"

/* A key that a case gives a null is left out. */
static const struct value *for_case(const struct case_source *source, const struct value *written)
{
    struct arena *arena = source->compiler->arena;
    const struct value *constants = source->built->constants;

    if (written->type != VALUE_MAP)
        return constants_fill(arena, written, constants);
    if (value_count(constants) == 0 || !template_is_in(written))
        return written;

    struct value *given = value_map(arena);

    given->place = written->place;
    FOR_MEMBERS (member, written) {
        /* The members of a race get theirs in turn. */
        bool is_race = value_is_text(member->key, "race") && value_is(member->value, VALUE_LIST);
        const struct value *filled =
            is_race ? member->value : constants_fill(arena, member->value, constants);

        if (filled->type != VALUE_NULL || !member->value->is_template)
            value_add(arena, given, member->key, filled);
    }
    return given;
}

static void take_common_keys(struct step *step, struct step_source *source, const char *default_intent)
{
    static const char *const meanings[] = {"fail", "inconclusive", "stop", "skip", NULL};
    const char *intent = step_take_text(source, "intent");

    step_take(source, "when");
    step->label = step_take_text(source, "name");
    step->says = step_take_text(source, "says");
    step->fix = step_take_text(source, "fix");
    step->lacks = step_take_text(source, "lacks");
    step->otherwise = (enum otherwise)step_take_choice(source, "otherwise", meanings, OTHERWISE_FAIL);
    if (!source->kind->has_no_intent)
        source->intent = step_intent_named(source, intent ? intent : default_intent);
}

static void refuse_leftovers(struct step_source *source)
{
    for (size_t i = 0; i < source->written->count; i++)
        if (!source->is_taken[i])
            step_refuse(source, source->written->members[i].key->text, "would have no effect here");
}

static struct step *parse(struct step_source *source, const char *default_intent)
{
    struct case_source *the_case = source->the_case;

    if (!(source->kind = kind_of_step(the_case, source->written, source->where)))
        return NULL;
    if (source->is_in_race && !source->kind->prepare) {
        step_refuse(source, step_verb(source->kind),
                    "cannot stand in a race; only send, call and deliver can");
        return NULL;
    }

    struct step *step = arena_alloc(source->arena, source->kind->size);

    step->kind = source->kind;
    source->is_taken = ARENA_ARRAY(source->arena, bool, source->written->count);
    take_common_keys(step, source, default_intent);
    if (!(source->argument = step_take(source, step_verb(source->kind))))
        return NULL;
    source->kind->parse(step, source);
    refuse_leftovers(source);
    step->intent = source->intent;
    if (source->intent) {
        source->intent->used_at = ++the_case->steps_so_far;
        source->intent->step_count += step->has_members ? 0 : 1;
    }
    return the_case->has_failed ? NULL : step;
}

static struct step_source source_of(struct case_source *the_case, const struct value *written,
                                    const char *where)
{
    return (struct step_source){.the_case = the_case,
                                .arena = the_case->compiler->arena,
                                .contract = the_case->compiler->contract,
                                .is_built_in = the_case->script->is_built_in,
                                .written = for_case(the_case, written),
                                .where = where};
}

struct step *step_compile(struct case_source *the_case, const struct value *written, const char *where)
{
    struct step_source source = source_of(the_case, written, where);

    source.follows_retry_after = the_case->has_waited_as_told;
    the_case->has_waited_as_told = false;

    struct step *step = parse(&source, the_case->invariant_of ? the_case->invariant_of : "main");

    /* Only now, since the members of a race cannot use one another's. */
    FOR_MEMBERS (capture, the_case->pending)
        value_set(source.arena, the_case->captures, capture->key->text, capture->value);
    the_case->pending->count = 0;
    return step;
}

struct step *step_compile_member(struct step_source *race, const struct value *written, size_t index)
{
    const char *where = arena_printf(race->arena, "%s.%s[%zu]", race->where, step_verb(race->kind), index);
    struct step_source source = source_of(race->the_case, written, where);

    source.is_in_race = true;
    source.follows_retry_after = race->follows_retry_after;
    return parse(&source, race->intent->name);
}
