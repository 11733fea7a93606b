/* Taking a step's keys. */
#include "parts.h"

#include "kontrak/base/suggest.h"

#include <string.h>

static const struct member *member_named(const struct step_source *source, const char *key)
{
    FOR_MEMBERS (member, source->written)
        if (value_is_text(member->key, key))
            return member;
    return NULL;
}

bool step_has(const struct step_source *source, const char *key)
{
    return member_named(source, key) != NULL;
}

void step_refuse_at(struct step_source *source, struct place place, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    case_refuse(source->the_case, place, "%s", arena_vprintf(source->arena, format, arguments));
    va_end(arguments);
}

void step_refuse(struct step_source *source, const char *key, const char *format, ...)
{
    const struct member *member = member_named(source, key);
    va_list arguments;

    va_start(arguments, format);
    case_refuse(source->the_case, member ? member->key->place : source->written->place, "%s.%s %s",
                source->where, key, arena_vprintf(source->arena, format, arguments));
    va_end(arguments);
}

void step_refuse_name(struct step_source *source, const struct value *name, const char *what,
                      const struct value *known)
{
    struct suggestion suggestion = {.typed = name->text};

    FOR_ITEMS (item, known)
        suggestion_offer(&suggestion, item->text);
    FOR_MEMBERS (member, known)
        suggestion_offer(&suggestion, member->key->text);
    step_refuse_at(source, name->place, "\"%s\" is not %s%s", name->text, what,
                   suggestion_hint(source->arena, &suggestion));
}

static const struct template_scope *scope_of_intent(const struct step_source *source,
                                                    const struct template_scope *scope)
{
    const struct intent_plan *intent = source->intent;
    const char *as = intent->as ? intent->as : value_text(value_at(intent->subject.section, "request.as"));

    if (intent->is_made)
        scope = template_scope_with_shape(source->arena, scope, "with_resource");
    if (as)
        scope = template_scope_with_keys(
            source->arena, scope,
            value_get(value_get(value_get(source->contract->root, "identities"), as), "vars"));
    return template_scope_with_section(source->arena, scope, intent->subject.section);
}

static const struct template_scope *scope_of(const struct step_source *source)
{
    const struct template_scope *scope = template_scope_with_shape(source->arena, NULL, "in_step");

    if (source->is_built_in)
        scope = template_scope_with_shape(source->arena, scope, "in_built_in_step");
    if (source->more_names)
        scope = template_scope_with_shape(source->arena, scope, source->more_names);
    if (source->intent)
        scope = scope_of_intent(source, scope);
    return template_scope_with_keys(source->arena, scope, source->the_case->captures);
}

const struct value *step_take(struct step_source *source, const char *key)
{
    const struct member *member = member_named(source, key);

    if (!member)
        return NULL;

    const char *shape = key_named(source->kind, key, true)->shape;
    struct value shape_name = {.type = VALUE_STRING, .count = strlen(shape), .text = shape};
    /* A built-in check is compiled for every subject, and its errors have their line. */
    const char *where = source->is_built_in ? key : arena_printf(source->arena, "%s.%s", source->where, key);

    source->is_taken[member - source->written->members] = true;
    return case_conform(source->the_case, member->value, &shape_name, where,
                        template_is_in(member->value) ? scope_of(source) : NULL);
}

static const struct value *take_known(struct step_source *source, const char *key)
{
    const struct value *value = step_take(source, key);

    if (!value || !value->is_template)
        return value;
    step_refuse(source, key, "must be known before the run, so it cannot use a capture or an intent's names");
    return NULL;
}

const char *step_take_text(struct step_source *source, const char *key)
{
    return value_text(take_known(source, key));
}

bool step_take_flag(struct step_source *source, const char *key)
{
    return value_is_true(take_known(source, key));
}

int step_take_choice(struct step_source *source, const char *key, const char *const *words, int absent)
{
    const struct value *word = take_known(source, key);

    for (int i = 0; word && words[i]; i++)
        if (value_is_text(word, words[i]))
            return i;
    if (word)
        step_refuse(source, key, "cannot be \"%s\"", value_is_scalar(word) ? word->text : "a mapping");
    return absent;
}

struct quantity quantity_of(const struct value *value)
{
    if (!value)
        return (struct quantity){0};
    if (value->is_template)
        return (struct quantity){.is_given = true, .late = value};
    return (struct quantity){true, value->type == VALUE_NUMBER ? value_double(value) : value_seconds(value),
                             NULL};
}

struct quantity step_take_quantity(struct step_source *source, const char *key)
{
    return quantity_of(step_take(source, key));
}

const char *step_take_identity(struct step_source *source, const char *key)
{
    const struct value *identities = value_get(source->contract->root, "identities"),
                       *name = take_known(source, key);

    if (!name || value_is_text(name, "nobody") || value_get(identities, name->text))
        return value_text(name);

    struct value *known = identities ? value_clone(source->arena, identities) : value_map(source->arena);

    value_set(source->arena, known, "nobody", &value_true);
    step_refuse_name(source, name, "one of the identities, or nobody", known);
    return NULL;
}

void step_declare(struct step_source *source, const char *name)
{
    value_set(source->arena, source->the_case->pending, name, &value_true);
}
