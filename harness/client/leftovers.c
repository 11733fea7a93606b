#include "leftovers.h"

#include "kontrak/base/kept.h"
#include "kontrak/data/json.h"
#include "kontrak/model/response.h"

#include <string.h>

/* A longer id is still cleaned up, but a report lists its ref. */
enum { LONGEST_LISTED_ID = 1000 };

struct leftovers *leftovers_new(struct arena *arena)
{
    struct leftovers *leftovers = ARENA_NEW(arena, struct leftovers);

    leftovers->arena = arena;
    leftovers->seen = json_kept(arena, json_object());
    leftovers->ids_by_ref = json_kept(arena, json_object());
    leftovers->answered = json_kept(arena, json_object());
    leftovers->doubts = json_kept(arena, json_object());
    return leftovers;
}

static struct intent *lasting_copy(struct run *run, const struct intent *intent, struct exchange *response)
{
    const struct value *operation = intent->subject.section, *captures = value_get(operation, "capture");
    struct intent *copy =
        intent_new(intent->leftovers->arena, run, intent->subject,
                   intent->tenant ? arena_strdup(intent->leftovers->arena, intent->tenant) : NULL);

    FOR_MEMBERS (variable, intent->variables)
        intent_set(copy, variable->key->text, variable->value);
    FOR_MEMBERS (capture, captures)
        intent_set(copy, capture->key->text, response_read(response, capture->value));
    intent_set(copy, "id", response_read(response, value_get(operation, "id")));
    intent_set(copy, "version", response_read(response, value_get(operation, "version")));
    return copy;
}

/* As it was sent: a check may have given the intent another's. */
static const char *ref_of(const struct intent *intent)
{
    const char *ref = value_text(intent_get(intent, "ref"));

    return ref ? ref : intent->ref;
}

static const char *name_within(struct arena *arena, const struct intent *intent, const char *name)
{
    return arena_printf(arena, "%s %s %s", intent->subject.name, intent->tenant ? intent->tenant : "", name);
}

/* Copies of one request, with one key, are one write. */
static const char *write_name(const struct intent *intent, struct exchange *exchange)
{
    const char *key = exchange->key ? exchange->key : "";

    return name_within(exchange->arena, intent, arena_printf(exchange->arena, "%s %s", ref_of(intent), key));
}

static json_t *add_doubt(struct leftovers *leftovers, const struct intent *intent, const char *name)
{
    json_t *doubt = json_object();

    json_object_set_new(doubt, "operation", json_string_nocheck(intent->subject.name));
    json_object_set_new(doubt, "ref", json_string_nocheck(ref_of(intent)));
    json_object_set_new_nocheck(leftovers->doubts, name, doubt);
    return doubt;
}

static void add_resource(struct run *run, const struct intent *intent, struct exchange *response,
                         const struct value *id)
{
    struct leftovers *leftovers = intent->leftovers;
    const char *text = value_is_scalar(id) ? id->text : json_text(response->arena, id);
    bool has_cleanup = value_get(intent->subject.section, "cleanup");
    bool is_listed = strlen(text) <= LONGEST_LISTED_ID;

    if (!is_listed && !has_cleanup) {
        add_doubt(leftovers, intent, write_name(intent, response));
        return;
    }
    const char *name = name_within(response->arena, intent, text);
    json_int_t ids = json_integer_value(json_object_get(leftovers->ids_by_ref, ref_of(intent)));

    if (response->key)
        json_object_set_new_nocheck(leftovers->answered, write_name(intent, response), json_true());
    if (json_object_get(leftovers->seen, name))
        return;
    json_object_set_new_nocheck(leftovers->seen, name, json_true());
    json_object_set_new_nocheck(leftovers->ids_by_ref, ref_of(intent), json_integer(ids + 1));
    struct resource resource = {.operation = intent->subject.name};

    if (is_listed)
        resource.id = arena_strdup(leftovers->arena, text);
    if (has_cleanup) {
        resource.intent = lasting_copy(run, intent, response);
        resource.is_due = true;
        run->reserved++;
    }
    ARENA_PUSH(leftovers->arena, leftovers->resources, leftovers->count, resource);
}

static bool is_read(const struct exchange *exchange)
{
    return strcmp(exchange->method, "GET") == 0 || strcmp(exchange->method, "HEAD") == 0;
}

static bool is_accepted(const struct run *run, const struct value *operation, struct exchange *response)
{
    if (response_is_error(response, run->contract))
        return false;
    return response->status / 100 == 2 ||
           response_is(response, value_get(operation, "success"), run->contract);
}

void leftovers_note(struct run *run, const struct intent *intent, struct exchange *exchange)
{
    const struct value *operation = intent->subject.section, *id = NULL;
    bool has_cleanup = value_get(operation, "cleanup");

    if (!intent->subject.name || !value_get(operation, "request") || (is_read(exchange) && !has_cleanup))
        return;
    if (exchange->status) {
        if (!is_accepted(run, operation, exchange))
            return;
        id = response_read(exchange, value_get(operation, "id"));
    } else if (!exchange->was_sent) {
        return;
    }
    if (id) {
        add_resource(run, intent, exchange, id);
        return;
    }
    add_doubt(intent->leftovers, intent, write_name(intent, exchange));
    if (has_cleanup && (exchange->was_too_large || exchange->unread))
        run_note(run, "Some responses to %s could not be read, so what they made was not cleaned up.",
                 intent->subject.name);
    else if (has_cleanup && exchange->status)
        run_note(run, "Some responses to %s had no id, so their resources could not be cleaned up.",
                 intent->subject.name);
}

void leftovers_note_count(const struct intent *intent, double count)
{
    struct leftovers *leftovers = intent->leftovers;
    const char *ref = ref_of(intent);

    if (!intent->subject.name || !value_get(intent->subject.section, "request"))
        return;
    /* The ids may yet come, so the list compares them once more. */
    if (count > json_number_value(json_object_get(leftovers->ids_by_ref, ref)))
        json_object_set_new(add_doubt(leftovers, intent, ref), "count", json_real(count));
    else
        json_object_del(leftovers->doubts, ref);
}

static bool doubt_stands(const struct leftovers *leftovers, const char *name, const json_t *doubt)
{
    const json_t *count = json_object_get(doubt, "count");

    if (count)
        return json_number_value(count) > json_number_value(json_object_get(leftovers->ids_by_ref, name));
    return !json_object_get(leftovers->answered, name);
}

static bool has_operation(const struct leftovers *leftovers, const char *operation)
{
    for (size_t i = 0; i < leftovers->count; i++)
        if (strcmp(leftovers->resources[i].operation, operation) == 0)
            return true;
    return false;
}

void leftovers_keep_rest(struct leftovers *into, const struct leftovers *part)
{
    const char *name;
    json_t *doubt;

    for (size_t i = 0; i < part->count; i++) {
        const struct resource *each = &part->resources[i];
        struct resource rest = {.operation = each->operation, .is_gone = each->is_gone || !each->id};

        if (!rest.is_gone)
            rest.id = arena_strdup(into->arena, each->id);
        else if (!each->is_gone)
            add_doubt(into, each->intent, ref_of(each->intent));
        /* Of those that are gone, one shows that the operation made any. */
        if (!rest.is_gone || !has_operation(into, rest.operation))
            ARENA_PUSH(into->arena, into->resources, into->count, rest);
    }
    json_object_foreach (part->doubts, name, doubt)
        if (doubt_stands(part, name, doubt))
            json_object_set_nocheck(into->doubts, name, doubt);
}

static const struct value *entry_of(struct arena *arena, const struct leftovers *leftovers,
                                    const char *operation)
{
    struct value *entry = value_map(arena), *ids = value_list(arena), *unidentified = value_list(arena);
    json_t *refs = json_kept(arena, json_object()), *doubt;
    bool made_any = false;
    const char *name;

    for (size_t i = 0; i < leftovers->count; i++) {
        const struct resource *resource = &leftovers->resources[i];

        if (strcmp(resource->operation, operation) != 0)
            continue;
        made_any = true;
        if (resource->is_gone)
            continue;
        if (resource->id)
            value_append(arena, ids, value_string(arena, resource->id));
        else
            json_object_set_new_nocheck(refs, ref_of(resource->intent), json_true());
    }
    json_object_foreach (leftovers->doubts, name, doubt)
        if (strcmp(json_string_value(json_object_get(doubt, "operation")), operation) == 0 &&
            doubt_stands(leftovers, name, doubt))
            json_object_set_new_nocheck(refs, json_string_value(json_object_get(doubt, "ref")), json_true());
    json_object_foreach (refs, name, doubt)
        value_append(arena, unidentified, value_string(arena, name));
    if (!made_any && unidentified->count == 0)
        return NULL;
    value_set(arena, entry, "operation", value_string(arena, operation));
    value_set(arena, entry, "ids", ids);
    value_set(arena, entry, "unidentified", unidentified);
    return entry;
}

const struct value *leftovers_list(struct arena *arena, const struct run *run)
{
    const struct value *operations = value_get(run->contract, "operations");
    struct value *list = value_list(arena);

    FOR_MEMBERS (operation, operations) {
        const struct value *entry = entry_of(arena, run->leftovers, operation->key->text);

        if (entry)
            value_append(arena, list, entry);
    }
    return list;
}
