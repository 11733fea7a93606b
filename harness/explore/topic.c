/* From a contract to the model of one resource. */
#include "topic.h"

static const char before_events[] = "the state before any event";

size_t topic_state(const struct topic *topic, const struct value *name)
{
    for (size_t i = 0; i < topic->states->count && i < SET_CAPACITY; i++)
        if (value_is_scalar(name) && value_is_text(topic->states->items[i], name->text))
            return i;
    return NO_STATE;
}

size_t topic_event_state(const struct topic *topic, size_t rank)
{
    return topic_state(topic, value_item(topic->sequence, rank));
}

/* `names` is one, or a list. Those that are new become states. */
static uint64_t states_named(struct arena *arena, struct topic *topic, const struct value *names)
{
    uint64_t states = 0;

    FOR_ITEMS (name, names)
        states |= states_named(arena, topic, name);
    if (!value_is_scalar(names))
        return states;
    if (topic_state(topic, names) == NO_STATE)
        value_append(arena, topic->states, names);
    return set_of(topic_state(topic, names));
}

static void add_actions(struct arena *arena, struct topic *topic)
{
    struct model *model = &topic->model;

    FOR_MEMBERS (member, topic->actions) {
        const struct value *to = value_get(member->value, "to");
        struct model_action action = {.at_most = value_size(value_get(member->value, "at_most"))};

        action.from = states_named(arena, topic, value_get(member->value, "from"));
        states_named(arena, topic, to);
        action.to = topic_state(topic, to);
        ARENA_PUSH(arena, model->actions, model->action_count, action);
    }
}

/* From where each state leads in one step, to where it leads in any number. */
static void close_over(uint64_t *leads, size_t count)
{
    for (size_t via = 0; via < count; via++)
        for (size_t from = 0; from < count; from++)
            if (set_has(leads[from], via))
                leads[from] |= leads[via];
}

static void follow_lifecycle(struct arena *arena, struct topic *topic, const struct value *lifecycle)
{
    struct model *model = &topic->model;
    uint64_t by_events = states_named(arena, topic, topic->sequence);

    topic->initial = states_named(arena, topic, value_get(lifecycle, "initial"));
    model->final = states_named(arena, topic, value_get(lifecycle, "final"));
    FOR_MEMBERS (transition, value_get(lifecycle, "transitions")) {
        uint64_t next = states_named(arena, topic, transition->value);

        if (states_named(arena, topic, transition->key))
            model->next[topic_state(topic, transition->key)] = next;
    }
    for (size_t state = 0; state < SET_CAPACITY; state++) {
        uint64_t by_actions = 0;

        for (size_t i = 0; i < model->action_count; i++)
            if (set_has(model->actions[i].from, state))
                by_actions |= set_of(model->actions[i].to);
        model->ahead[state] = model->next[state] | by_actions;
        model->drift[state] = model->next[state];
        if (!value_get(lifecycle, "settles_within"))
            model->drift[state] &= ~(by_actions | by_events);
    }
}

static void follow_sequence(struct arena *arena, struct topic *topic)
{
    struct model *model = &topic->model;

    topic->follows_sequence = true;
    topic->initial = states_named(arena, topic, value_string(arena, before_events));
    states_named(arena, topic, topic->sequence);
    for (size_t state = 0; state + 1 < topic->states->count && state < SET_CAPACITY; state++)
        model->next[state] = model->ahead[state] = set_of(state + 1);
    /* Nothing says which states refuse an update. */
    model->final = UINT64_MAX;
}

/* With no lifecycle, a resource may be in any state at any time. */
static void leave_free(struct arena *arena, struct topic *topic)
{
    struct model *model = &topic->model;

    states_named(arena, topic, topic->sequence);
    states_named(arena, topic, value_string(arena, "another state"));
    topic->initial = model->final = set_of(topic->states->count) - 1;
    for (size_t state = 0; state < SET_CAPACITY; state++)
        model->ahead[state] = model->drift[state] = topic->initial;
}

const struct topic *topic_new(struct arena *arena, const struct value *contract, struct subject subject)
{
    const struct value *receiver = value_get(contract, "receiver");
    const struct value *lifecycle = value_get(subject.section, "lifecycle");
    struct topic *topic = ARENA_NEW(arena, struct topic);

    *topic = (struct topic){.subject = subject, .states = value_list(arena)};
    if (subject.section != receiver)
        topic->operation = subject.section;
    if (!topic->operation || value_is_text(value_get(receiver, "operation"), subject.name))
        topic->receiver = receiver;
    topic->actions = value_get(topic->operation, "actions");
    topic->sequence = value_get(topic->receiver, "sequence");
    add_actions(arena, topic);
    if (lifecycle)
        follow_lifecycle(arena, topic, lifecycle);
    else if (topic->receiver && value_count(topic->actions) == 0)
        follow_sequence(arena, topic);
    else
        leave_free(arena, topic);
    topic->is_too_large = topic->states->count > SET_CAPACITY;
    topic->model.state_count = topic->is_too_large ? SET_CAPACITY : topic->states->count;
    close_over(topic->model.ahead, topic->model.state_count);
    close_over(topic->model.drift, topic->model.state_count);
    return topic;
}

const char *topic_describe_states(struct arena *arena, const struct topic *topic, uint64_t states)
{
    struct buffer text = buffer_new(arena);

    for (size_t state = 0; state < topic->model.state_count; state++)
        if (set_has(states, state))
            buffer_printf(&text, "%s%s", text.length ? " or " : "", topic->states->items[state]->text);
    return text.data;
}

bool topic_has_rules(const struct topic *topic)
{
    const struct value *operation = topic->operation;

    FOR_MEMBERS (action, topic->actions)
        if (value_get(operation, "lifecycle") || value_get(action->value, "at_most"))
            return true;
    if (value_get(operation, "update") && value_get(operation, "version"))
        return true;
    if (value_get(operation, "lifecycle") && value_get(operation, "read"))
        return true;
    return value_get(topic->receiver, "state") &&
           (topic->follows_sequence || value_get(operation, "lifecycle"));
}
