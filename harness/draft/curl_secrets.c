/* A copied command is full of live credentials, and a draft is committed and passed around. */
#include "curl_parts.h"

#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/names.h"

#include <string.h>

const char *curl_variable(struct curl_draft *curl, const char *name, const char *meaning, const char *text)
{
    struct draft *draft = curl->draft;
    const char *free_name = name;

    if (text && mark_name(draft->arena, text))
        return text;
    FOR_MEMBERS (setting, curl->settings)
        if (text && secret_is_distinctive(bytes_of(text)) && value_is_text(setting->value, text))
            return mark_of(draft->arena, setting->key->text);
    if (value_get(draft->environment, name))
        free_name = arena_printf(draft->arena, "%s_%zu", name, draft->environment->count);
    draft_env(draft, free_name, meaning);
    if (text)
        value_set(draft->arena, curl->settings, free_name, value_string(draft->arena, text));
    return mark_of(draft->arena, free_name);
}

const char *curl_secret(struct curl_draft *curl, const char *name, const char *meaning, const char *text)
{
    const char *mark = curl_variable(curl, name, meaning, text);

    if (text && mark != text)
        secrets_learn(curl->secrets, bytes_of(text));
    draft_secret(curl->draft, mark_name(curl->draft->arena, mark), meaning);
    return mark;
}

static const struct value *hidden(struct curl_draft *curl, const struct value *scalar, const char *where,
                                  const char *name)
{
    struct arena *arena = curl->draft->arena;
    const char *variable =
        words_upper(arena, arena_printf(arena, "api %s %s", where, words_snake(arena, name)));

    const char *mark =
        curl_secret(curl, variable, arena_printf(arena, "%s in the %s", name, where), scalar->text);

    if (scalar->is_template)
        value_set(arena, curl->settings, mark_name(arena, mark), scalar);
    return value_string(arena, mark);
}

struct position {
    const char *where, *name;
    bool is_sensitive;
};

typedef bool secret_test(const struct curl_draft *curl, const struct position *at,
                         const struct value *scalar);

static const struct value *hide(struct curl_draft *curl, const struct position *at, const struct value *tree,
                                secret_test *is_secret)
{
    if (value_is_scalar(tree)) {
        bool has_text = (tree->type == VALUE_STRING || tree->type == VALUE_NUMBER) && tree->count > 0;

        return has_text && is_secret(curl, at, tree) ? hidden(curl, tree, at->where, at->name) : tree;
    }
    if (!tree)
        return NULL;
    struct value *twin = value_clone(curl->draft->arena, tree);

    for (size_t i = 0; i < twin->count; i++) {
        if (twin->type == VALUE_LIST) {
            twin->items[i] = hide(curl, at, twin->items[i], is_secret);
            continue;
        }
        struct bytes name = name_of_member(tree, &tree->members[i]);
        struct position inner = {at->where, name.data,
                                 name_is_sensitive(name) || (at->is_sensitive && !name_is_descriptive(name))};

        /* As in /hook?TOKEN. */
        if (strcmp(at->where, "query") == 0 && twin->members[i].value->count == 0 &&
            text_looks_secret(name.data))
            twin->members[i].key = hidden(curl, twin->members[i].key, at->where, "a value");
        twin->members[i].value = hide(curl, &inner, twin->members[i].value, is_secret);
    }
    return twin;
}

/* A body is full of ids that look random, so there the look must be plain. */
static bool is_named_secret(const struct curl_draft *curl, const struct position *at,
                            const struct value *scalar)
{
    if (scalar->is_template)
        return false;
    if (at->is_sensitive || text_is_plainly_secret(scalar->text))
        return true;
    return strcmp(at->where, "query") == 0 &&
           (name_is_credential(curl->draft->arena, at->name) || text_looks_secret(scalar->text));
}

bool curl_holds_known(const struct curl_draft *curl, struct bytes text)
{
    return !bytes_equal(text, secrets_redact(curl->draft->arena, curl->secrets, text));
}

static bool holds_secret(const struct curl_draft *curl, const struct position *at, const struct value *scalar)
{
    (void)at;
    return curl_holds_known(curl, value_bytes(scalar));
}

const struct value *curl_hide_named(struct curl_draft *curl, const struct value *tree, const char *where)
{
    return hide(curl, &(struct position){where, "a value", false}, tree, is_named_secret);
}

const struct value *curl_hide_known(struct curl_draft *curl, const struct value *tree, const char *where)
{
    return hide(curl, &(struct position){where, "a value", false}, tree, holds_secret);
}
