/* What a step's names stand for: intents, operations and states. */
#include "parts.h"

#include <string.h>

static void give_subject(struct step_source *source, struct intent_plan *intent, struct subject subject)
{
    intent->subject = subject;
    if (value_get(subject.section, "request"))
        intent->effects = probes_of_effects(source->arena, source->contract, subject.section);
}

static struct intent_plan *add_intent(struct step_source *source, const char *name, struct subject subject)
{
    struct script_case *built = source->the_case->built;
    struct intent_plan *intent = ARENA_NEW(source->arena, struct intent_plan);

    *intent = (struct intent_plan){.number = built->intent_count, .name = name};
    give_subject(source, intent, subject);
    ARENA_PUSH(source->arena, built->intents, built->intent_count, intent);
    return intent;
}

static struct subject operation_named(const struct step_source *source, struct bytes name)
{
    FOR_MEMBERS (operation, value_get(source->contract->root, "operations"))
        if (bytes_equal(value_bytes(operation->key), name))
            return (struct subject){operation->key->text, operation->value};
    return (struct subject){0};
}

static struct subject subject_of_events(const struct step_source *source)
{
    const struct value *receiver = value_get(source->contract->root, "receiver");
    const struct value *operation = value_get(receiver, "operation");

    return operation ? operation_named(source, value_bytes(operation)) : (struct subject){NULL, receiver};
}

static const struct intent_plan *lender(struct step_source *source, const struct value *traits,
                                        const char *key)
{
    const char *name = value_text(value_get(traits, key));

    return name ? step_intent_named(source, name) : NULL;
}

/* A built-in check's `intents` says how a named one differs from a fresh one. */
static void shape_intent(struct step_source *source, struct intent_plan *intent, const struct value *written)
{
    struct case_source *the_case = source->the_case;
    struct value *given = value_map(source->arena);

    FOR_MEMBERS (member, constants_fill(source->arena, written, the_case->built->constants))
        if (member->value->type != VALUE_NULL)
            value_add(source->arena, given, member->key, member->value);

    const struct value *traits =
        case_conform(the_case, given, value_string(source->arena, "intent_traits"), intent->name, NULL);

    if (value_get(traits, "operation"))
        give_subject(source, intent, operation_named(source, value_bytes(value_get(traits, "operation"))));
    intent->as = value_text(value_get(traits, "as"));
    intent->key_length = value_size(value_get(traits, "key_length"));
    intent->ref_of = lender(source, traits, "ref_of");
    intent->has_near_key = value_get(traits, "key_near") != NULL;
    intent->key_of = lender(source, traits, intent->has_near_key ? "key_near" : "key_of");
}

struct intent_plan *step_intent_named(struct step_source *source, const char *name)
{
    struct case_source *the_case = source->the_case;
    const struct value *traits = value_get(value_get(the_case->check, "intents"), name);
    struct subject subject = the_case->script->subject;
    struct intent_plan *intent = NULL;

    /* Of a name with several plans, the one that was used last. */
    for (size_t i = 0; i < the_case->built->intent_count; i++) {
        struct intent_plan *each = the_case->built->intents[i];

        if (strcmp(each->name, name) == 0 && (!intent || each->used_at >= intent->used_at))
            intent = each;
    }
    if (intent)
        return intent;
    if (subject.section && subject.section == value_get(source->contract->root, "receiver"))
        subject = subject_of_events(source);
    intent = add_intent(source, name, subject);
    if (traits)
        shape_intent(source, intent, traits);
    return intent;
}

void step_bind(struct step_source *source, struct subject subject)
{
    struct script_case *built = source->the_case->built;
    struct intent_plan *first = NULL;

    if (!source->intent->subject.section) {
        give_subject(source, source->intent, subject);
        return;
    }
    for (size_t i = 0; i < built->intent_count; i++) {
        if (strcmp(built->intents[i]->name, source->intent->name) != 0)
            continue;
        if (built->intents[i]->subject.section == subject.section) {
            source->intent = built->intents[i];
            return;
        }
        if (!first)
            first = built->intents[i];
    }
    source->intent = add_intent(source, source->intent->name, subject);
    source->intent->ref_of = source->intent->key_of = first;
}

void step_bind_receiver(struct step_source *source)
{
    const struct value *receiver = value_get(source->contract->root, "receiver");

    if (!receiver) {
        step_refuse(source, step_verb(source->kind), "needs a receiver in the contract");
        return;
    }
    step_bind(source, subject_of_events(source));
    if (source->intent->event_effects.count == 0)
        source->intent->event_effects = probes_of_effects(source->arena, source->contract, receiver);
}

void step_note_delivery(struct step_source *source)
{
    source->intent->begins_with_event |= source->intent->used_at == 0;
    source->intent->has_deliveries = true;
}

bool step_find_operation(struct subject *out, const char **rest, const struct step_source *source,
                         const char *name)
{
    struct subject own = source->the_case->script->subject;
    const char *own_name = value_text(value_get(source->the_case->built->constants, "operation"));
    size_t length = source->is_built_in ? strlen(own_name) : 0;

    /* A name may hold dots, so the longest that fits is meant. A built-in check means its own subject first.
     */
    if (length > 0 && strncmp(name, own_name, length) == 0 && (!name[length] || name[length] == '.')) {
        *out = own;
    } else {
        for (length = strlen(name); length > 0; length--)
            if ((!name[length] || name[length] == '.') &&
                (*out = operation_named(source, (struct bytes){name, length})).section)
                break;
    }
    *rest = name + length + (name[length] ? 1 : 0);
    return length > 0;
}

size_t step_find_state(struct step_source *source, const struct value *state)
{
    const struct value *sequence = value_at(source->contract->root, "receiver.sequence");

    for (size_t rank = 0; rank < value_count(sequence); rank++)
        if (value_is_text(sequence->items[rank], state->text))
            return rank;
    step_refuse_name(source, state, "a state in receiver.sequence", sequence);
    return 0;
}
