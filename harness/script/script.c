/* A check, from YAML to its cases and the recordings that it uses. */
#include "parts.h"

#include "kontrak/base/kept.h"

#include <string.h>

/* What a step costs, however little it says. */
enum { BYTES_OF_A_STEP = 512 };

static void note_variables(struct case_source *source, struct step *step, const struct value *written)
{
    struct arena *arena = source->compiler->arena;
    struct value *used = value_list(arena);

    FOR_MEMBERS (capture, source->captures)
        if (template_mentions(written, capture->key->text) &&
            !value_get(value_get(written, "capture"), capture->key->text))
            value_append(arena, used, capture->key);
    step->variables = used;
    if (step->intent && step->intent->is_made && template_mentions(written, "id") &&
        !value_get(source->captures, "id"))
        step->needs_id = true;
}

static void add_step(struct case_source *source, struct steps *steps, const struct value *written,
                     const char *where)
{
    struct arena *arena = source->compiler->arena;
    const struct value *generated =
        written->is_template ? constants_fill(arena, written, source->built->constants) : NULL;

    /* A generator may give a case steps of its own. */
    if (source->script->is_built_in && value_is(generated, VALUE_LIST)) {
        FOR_ITEMS (each, generated)
            add_step(source, steps, each, where);
        return;
    }
    /* A step is left out of a case that gives its `when` a null. */
    if (source->script->is_built_in && value_get(written, "when") &&
        value_is(constants_fill(arena, value_get(written, "when"), source->built->constants), VALUE_NULL))
        return;
    if (allowance_spend(source->variables.allowance, BYTES_OF_A_STEP, written->place, source->err) < 0) {
        source->has_failed = true;
        return;
    }

    struct step *step = step_compile(source, written, where);

    if (!step)
        return;
    if (steps == &source->built->finally)
        note_variables(source, step, written);
    ARENA_PUSH(arena, steps->items, steps->count, step);
}

static void compile_steps(struct case_source *source, struct steps *steps, const char *key)
{
    const struct value *list = value_get(source->check, key);

    for (size_t i = 0; i < value_count(list) && !source->has_failed; i++) {
        const char *where = source->script->id;

        if (!source->script->is_built_in)
            where = arena_printf(source->compiler->arena, "%s[%zu]", key, i);
        add_step(source, steps, list->items[i], where);
    }
}

static bool asserts_something(const struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i]->asserts)
            return true;
    return false;
}

/* A misspelt or forgotten `intent` would make a new one, which has no effects and makes no calls. */
static void refuse_lone_steps(struct case_source *source)
{
    const struct script_case *built = source->built;

    for (size_t i = 0; i < built->intent_count; i++) {
        const struct intent_plan *intent = built->intents[i];
        size_t steps = 0;

        if (!intent->needs_company)
            continue;
        for (size_t j = 0; j < built->intent_count; j++)
            if (strcmp(built->intents[j]->name, intent->name) == 0)
                steps += built->intents[j]->step_count;
        if (steps == 1)
            case_refuse(
                source, intent->needs_company->place,
                "no other step acts on the intent \"%s\"; give this step the \"intent\" that it is about",
                intent->name);
    }
}

static void add_traits(struct traits *traits, const struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i]->kind->traits)
            steps->items[i]->kind->traits(traits, steps->items[i]);
}

static void sum_traits(struct script_case *built, const struct contract *contract)
{
    built->traits.contract = contract;
    for (size_t i = 0; i < built->intent_count; i++)
        traits_intents(&built->traits, built->intents[i], 1);
    add_traits(&built->traits, &built->steps);
    add_traits(&built->traits, &built->finally);
}

static const char *title_of(struct arena *arena, const struct value *check, const struct value *the_case,
                            size_t index)
{
    const char *title = value_text(value_get(the_case, "title"));

    if (title || !value_get(check, "cases"))
        return title;
    return arena_printf(arena, "case %zu", index + 1);
}

static int compile_case(struct script *script, struct compiler *compiler, const struct value *check,
                        const struct value *cases, size_t index, struct error *err)
{
    struct script_case *built = &script->cases[index];
    struct allowance fresh = {0};
    struct case_source source = {compiler,
                                 check,
                                 script,
                                 built,
                                 .err = err,
                                 .captures = value_map(compiler->arena),
                                 .pending = value_map(compiler->arena)};

    built->title = title_of(compiler->arena, check, cases->items[index], index);
    built->constants = constants_of_case(&source, cases->items[index]);
    source.variables = (struct scope){&compiler->contract->variables, built->constants,
                                      .allowance = script->is_built_in ? &fresh : &compiler->allowance};
    compile_steps(&source, &built->steps, "steps");
    if (script->has_history && !history_compile(&source))
        case_refuse(&source, check->place, "the check \"%s\" has a history, but no call or deliver in it",
                    script->id);
    compile_steps(&source, &built->finally, "finally");
    if (!script->is_built_in && !script->has_history && !asserts_something(&built->steps))
        case_refuse(&source, check->place,
                    "the check \"%s\" has nothing to expect; give a step an \"expect\"", script->id);
    if (!script->is_built_in) {
        refuse_lone_steps(&source);
        constants_refuse_unused(&source, cases->items[index]);
    }
    if (source.has_failed)
        return -1;
    sum_traits(built, compiler->contract);
    traits_add(&script->traits, &built->traits, (double)script->rounds);
    return 0;
}

/* A finding and a baseline know a case by its title. */
static void tell_titles_apart(struct arena *arena, struct script *script)
{
    json_t *taken = json_kept(arena, json_object());

    for (size_t i = 0; i < script->case_count; i++) {
        const char *title = script->cases[i].title;

        if (json_object_get(taken, title))
            script->cases[i].title = arena_printf(arena, "%s (case %zu)", title, i + 1);
        json_object_set_new_nocheck(taken, title, json_null());
    }
}

static int compile_cases(struct script *script, struct compiler *compiler, const struct value *check,
                         struct error *err)
{
    const struct value *cases = cases_of_check(compiler->arena, compiler, check, script->subject);

    if (!cases)
        return error_at(err, value_get(check, "cases")->place, "there is no such generator of cases");
    script->has_steps = true;
    script->has_history = value_is_true(value_get(check, "history"));
    script->rounds = value_get(check, "rounds") ? value_size(value_get(check, "rounds")) : 1;
    script->constants = constants_of_script(compiler, script);
    script->case_count = cases->count;
    script->cases = ARENA_ARRAY(compiler->arena, struct script_case, cases->count);
    for (size_t i = 0; i < cases->count; i++)
        if (compile_case(script, compiler, check, cases, i, err) < 0)
            return -1;
    if (!script->is_built_in && script->case_count > 1)
        tell_titles_apart(compiler->arena, script);
    return 0;
}

/* Once for each subject, whichever checks share it. */
static int compile_recording(const struct script **out, struct script *user, struct compiler *compiler,
                             const struct value *name, struct error *err)
{
    const struct value *recording = value_get(compiler->recordings, name->text);
    char key[64];

    if (!recording)
        return error_at(err, name->place, "there is no recording \"%s\"", name->text);
    if (!compiler->known)
        compiler->known = json_kept(compiler->arena, json_object());
    snprintf(key, sizeof key, "%p %p", (const void *)recording, (const void *)user->subject.section);
    if (json_object_get(compiler->known, key))
        *out = compiler->scripts[json_integer_value(json_object_get(compiler->known, key))];
    else if (script_compile(out, compiler, recording, user->subject, true, err) == 0)
        json_object_set_new(compiler->known, key, json_integer((json_int_t)(*out)->number));
    else
        return -1;
    traits_add(&user->traits, &(*out)->traits, 0);
    return 0;
}

static int compile_recordings(struct script *script, struct compiler *compiler, const struct value *check,
                              struct error *err)
{
    const struct value *control = value_get(check, "control"), *uses = value_get(check, "uses");

    /* A control that the contract gives no way to play leaves it to its own. */
    for (; control; control = value_get(value_get(compiler->recordings, control->text), "control")) {
        if (compile_recording(&script->control, script, compiler, control, err) < 0)
            return -1;
        if (script->control->unmet.verdict == VERDICT_PASS)
            break;
    }
    script->use_count = value_count(uses);
    script->uses = ARENA_ARRAY(compiler->arena, const struct script *, script->use_count);
    for (size_t i = 0; i < script->use_count; i++)
        if (compile_recording(&script->uses[i], script, compiler, uses->items[i], err) < 0)
            return -1;
    return 0;
}

int script_compile(const struct script **out, struct compiler *compiler, const struct value *check,
                   struct subject subject, bool is_built_in, struct error *err)
{
    const struct value *about =
        value_get_bytes(compiler->contract->root, value_bytes(value_get(check, "for")));
    struct script *script = ARENA_NEW(compiler->arena, struct script);

    *out = script;
    *script = (struct script){
        .id = value_text(value_get(check, "id")),
        .number = compiler->script_count,
        .subject = subject,
        .is_built_in = is_built_in,
        .is_recording = value_get(compiler->recordings, value_text(value_get(check, "id"))) == check,
        .unmet = finding_new(compiler->arena),
        .judge = value_get(check, "judge"),
        .retry = value_get(about, "retry"),
        .traits = {.contract = compiler->contract}};
    ARENA_PUSH(compiler->arena, compiler->scripts, compiler->script_count, script);
    if (script_check_needs(&script->unmet, compiler, check, subject) < 0)
        return 0;
    /* A watcher with no operation to call sees only what other checks cause. */
    if (is_built_in && !subject.section)
        return 0;
    script->traits.runs_alone = value_is_true(value_get(check, "alone"));
    if (compile_recordings(script, compiler, check, err) < 0)
        return -1;
    return value_get(check, "steps") ? compile_cases(script, compiler, check, err) : 0;
}
