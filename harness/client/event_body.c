#include "kontrak/client/event_body.h"

#include "kontrak/model/payload.h"

static const char unknown_member[] = "added_in_a_later_version";
/* Characters of two, three and four bytes. */
static const char utf8_text[] = "Zo\xc3\xab \xe6\x94\xaf\xe6\x89\x95 \xf0\x9f\x92\xb3";

static int fill(const struct value **out, struct arena *arena, const struct webhook *webhook,
                struct error *err)
{
    return template_fill(out, arena, value_get(webhook->receiver, "event"), &webhook->scope, err);
}

/* Into the outermost objects, or into all. */
static const struct value *with_member(struct arena *arena, const struct value *tree, const char *text,
                                       bool is_everywhere)
{
    struct value *copy = value_clone(arena, tree);

    for (size_t i = 0; tree->type == VALUE_LIST && i < tree->count; i++)
        copy->items[i] = with_member(arena, tree->items[i], text, is_everywhere);
    for (size_t i = 0; tree->type == VALUE_MAP && is_everywhere && i < tree->count; i++)
        copy->members[i].value = with_member(arena, tree->members[i].value, text, is_everywhere);
    if (tree->type == VALUE_MAP)
        value_set(arena, copy, unknown_member, value_string(arena, text));
    return copy;
}

static bool has_non_ascii(const struct value *tree)
{
    FOR_ITEMS (item, tree)
        if (has_non_ascii(item))
            return true;
    FOR_MEMBERS (member, tree)
        if (has_non_ascii(member->value))
            return true;
    for (size_t i = 0; tree->type == VALUE_STRING && i < tree->count; i++)
        if ((unsigned char)tree->text[i] >= 0x80)
            return true;
    return false;
}

static int add_others(const struct value **fields, struct arena *arena, const struct delivery *delivery,
                      struct error *err)
{
    const struct value *where = value_get(delivery->webhook->receiver, "batch");
    struct value *items = value_list(arena);
    const struct jsonpath *path;

    if (jsonpath_parse(&path, arena, value_bytes(where), err) < 0)
        return -1;
    for (size_t i = 0; i <= delivery->other_count; i++) {
        const struct value *event;

        if (fill(&event, arena, i == 0 ? delivery->webhook : delivery->others[i - 1], err) < 0)
            return -1;

        const struct value *array = value_item(jsonpath_select(arena, path, payload_fields(event)), 0);

        if (!value_item(array, 0))
            return error_at(err, where->place, "receiver.event has no array at %s", where->text);
        value_append(arena, items, array->items[0]);
    }
    *fields = jsonpath_edit(arena, path, *fields, items);
    return 0;
}

/* Takes over each value of `wanted`, which stands at `where`, that the signature does not cover. */
static const struct value *take_unsigned(struct arena *arena, const struct signature *signature,
                                         const struct value *fields, const struct value *wanted,
                                         const char *where)
{
    struct error ignored = {0};
    const struct jsonpath *path;

    FOR_MEMBERS (member, wanted)
        fields = take_unsigned(arena, signature, fields, member->value,
                               jsonpath_member(arena, where, value_bytes(member->key)));
    for (size_t i = 0; value_item(wanted, i); i++)
        fields = take_unsigned(arena, signature, fields, wanted->items[i],
                               arena_printf(arena, "%s[%zu]", where, i));
    if (!value_is_scalar(wanted) || jsonpath_parse(&path, arena, bytes_of(where), &ignored) < 0 ||
        signature_covers_field(arena, signature, fields, path))
        return fields;

    const struct value *edited = jsonpath_edit(arena, path, fields, wanted);

    return edited ? edited : fields;
}

static const char *type_of(struct arena *arena, const struct webhook *webhook)
{
    return value_text(scope_get(arena, &webhook->scope, "event_type"));
}

/* As someone could who has seen the event, and lacks the secret. */
static int promote(struct event_body *body, struct arena *arena, const struct webhook *webhook,
                   const struct signature *signature, struct error *err)
{
    const struct webhook *last = webhook_as_last(arena, webhook);
    const struct value *wanted;

    if (fill(&wanted, arena, last, err) < 0)
        return -1;
    body->headers = value_get(wanted, "headers");
    body->sent_fields = take_unsigned(arena, signature, body->signed_fields, payload_fields(wanted), "$");
    if (signature_traits(signature).sends_unsigned_type)
        body->event_type = type_of(arena, last);
    return 0;
}

int event_body_make(struct event_body *out, struct arena *arena, const struct delivery *delivery,
                    const struct signature *signature, struct error *err)
{
    enum webhook_change change = delivery->change;
    const struct value *event;

    if (fill(&event, arena, delivery->webhook, err) < 0)
        return -1;

    const struct value *fields = payload_fields(event);

    if (delivery->other_count > 0 && add_others(&fields, arena, delivery, err) < 0)
        return -1;
    if (change == WEBHOOK_EXTRA_FIELDS)
        fields = with_member(arena, fields, "ignore this", true);
    if (change == WEBHOOK_UTF8 && !has_non_ascii(fields))
        fields = with_member(arena, fields, utf8_text, false);
    if (change == WEBHOOK_ASCII_TWIN && !has_non_ascii(fields))
        fields = with_member(arena, fields, "ignore this", false);
    *out = (struct event_body){value_get(event, "headers"), fields, fields, type_of(arena, delivery->webhook),
                               value_get(event, "form") != NULL};
    /* The body that is sent is the valid one, so that only the signature can speak against it. */
    if (change == WEBHOOK_TAMPERED)
        out->signed_fields = with_member(arena, fields, "what was signed", false);
    return change == WEBHOOK_PROMOTED ? promote(out, arena, delivery->webhook, signature, err) : 0;
}
