/* What a scheme signs, and what it leaves open. */
#include "scheme.h"

#include "kontrak/base/random.h"

#include <string.h>

/* Of two that differ only in case, the last is the one that is sent. */
const struct value *header_in(const struct value *headers, const char *name)
{
    const struct value *found = NULL;

    FOR_MEMBERS (header, headers)
        if (strcasecmp(header->key->text, name) == 0)
            found = header->value;
    return found;
}

const struct value *first_match(struct arena *arena, const struct jsonpath *path, const struct value *fields)
{
    return fields ? value_item(jsonpath_select(arena, path, fields), 0) : NULL;
}

const struct value *batch_items(struct arena *arena, const struct signature *signature,
                                const struct value *fields)
{
    const struct value *items = signature->each ? first_match(arena, signature->each, fields) : NULL;

    return value_item(items, 0) ? items : NULL;
}

const struct value *batch_of_one(struct arena *arena, const struct signature *signature,
                                 const struct value *fields, const struct value *item)
{
    struct value *alone = value_list(arena);

    value_append(arena, alone, item);
    return jsonpath_edit(arena, signature->each, fields, alone);
}

bool signature_uses(const struct signature *signature, enum slot slot)
{
    for (size_t i = 0; i < signature->header_count; i++)
        if (signature->headers[i].layout.uses[slot])
            return true;
    return signature->signed_text.uses[slot] || signature->list_item.uses[slot];
}

bool header_matters(const struct signature *signature, const struct header_layout *header)
{
    static const enum slot carried[] = {SLOT_TIMESTAMP, SLOT_EVENT_ID, SLOT_EVENT_TYPE, SLOT_KEY_ID,
                                        SLOT_DIGEST};
    const bool *uses = header->layout.uses;

    for (size_t i = 0; i < COUNT_OF(carried); i++)
        if (uses[carried[i]] && signature->signed_text.uses[carried[i]])
            return true;
    return layout_has_signature(&header->layout) || uses[SLOT_SECRET];
}

struct signature_traits signature_traits(const struct signature *signature)
{
    const bool *signs = signature->signed_text.uses;
    struct signature_traits traits = {
        .signs_body = signs[SLOT_BODY] || signs[SLOT_DIGEST] || signs[SLOT_SORTED_FORM],
        .signs_raw_body = signs[SLOT_BODY] || (signs[SLOT_DIGEST] && !signature->minifies),
        .can_sign = signature->credentials.secret.length > 0,
        .signs_timestamp = signs[SLOT_TIMESTAMP],
        .is_in_body = signature->into != NULL,
        .signs_items = signature->each != NULL,
        .signs_anything = signature->algorithm != TOKEN,
    };

    for (size_t i = 0; i < signature->header_count; i++) {
        const bool *uses = signature->headers[i].layout.uses;

        if (uses[SLOT_SIGNATURES] && signature->list_separator.length > 0)
            traits.has_list = true;
        if (uses[SLOT_EVENT_TYPE] && !signs[SLOT_EVENT_TYPE])
            traits.sends_unsigned_type = true;
    }
    return traits;
}

/* The signed text of each item, with nothing filled in but the fields. */
static struct bytes signed_fields(struct arena *arena, const struct signature *signature,
                                  const struct value *fields)
{
    const struct bytes slots[SLOT_COUNT] = {[SLOT_TIME] = bytes_of("")};
    const struct value *items = batch_items(arena, signature, fields);
    struct buffer all = buffer_new(arena);

    if (!items)
        return layout_fill(arena, &signature->signed_text, slots, fields);
    FOR_ITEMS (item, items) {
        struct bytes text =
            layout_fill(arena, &signature->signed_text, slots, batch_of_one(arena, signature, fields, item));

        buffer_add(&all, text.data, text.length);
    }
    return buffer_bytes(&all);
}

bool signature_covers_field(struct arena *arena, const struct signature *signature,
                            const struct value *fields, const struct jsonpath *path)
{
    if (signature_traits(signature).signs_body)
        return true;

    const struct value *changed =
        jsonpath_edit(arena, path, fields, value_string(arena, random_alphanumeric(arena, 16)));

    return changed &&
           !bytes_equal(signed_fields(arena, signature, fields), signed_fields(arena, signature, changed));
}

bool signature_covers_header(const struct signature *signature, const char *name)
{
    for (size_t i = 0; i < signature->header_count; i++) {
        const struct header_layout *header = &signature->headers[i];

        if (strcasecmp(header->name->text, name) != 0)
            continue;
        for (enum slot slot = SLOT_FIELD; slot < SLOT_SECRET; slot++)
            if (header->layout.uses[slot] && !signature->signed_text.uses[slot])
                return false;
        return signature->algorithm != TOKEN && header_matters(signature, header);
    }
    return false;
}
