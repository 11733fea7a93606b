#include "kontrak/data/template.h"

#include "kontrak/data/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 8, MAX_PARTS = 100000 };

struct filling {
    struct arena *arena;
    const struct scope *scope;
    struct error *err;
    struct allowance own;
    size_t nesting, depth; /* of variables, and in the tree */
};

static struct allowance *allowance_of(struct filling *filling)
{
    return filling->scope && filling->scope->allowance ? filling->scope->allowance : &filling->own;
}

static struct filling filling_new(struct arena *arena, const struct scope *scope, struct error *err)
{
    return (struct filling){.arena = arena, .scope = scope, .err = err};
}

struct value *template_of(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    struct value *template = value_string(arena, arena_vprintf(arena, format, arguments));

    va_end(arguments);
    template->is_template = true;
    return template;
}

struct bytes template_literal_bytes(struct arena *arena, struct bytes text)
{
    struct buffer literal = buffer_new(arena);

    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '{' && i > 0 && text.data[i - 1] == '$')
            buffer_add_char(&literal, '$');
        buffer_add_char(&literal, text.data[i]);
    }
    return buffer_bytes(&literal);
}

const char *template_literal(struct arena *arena, const char *text)
{
    return template_literal_bytes(arena, bytes_of(text)).data;
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " ");
}

/* From after the opening bracket to after the closing one; NULL if the arguments are not well formed. */
static const char *read_arguments(struct template_part *part, struct arena *arena, const char *at)
{
    part->is_call = true;
    for (at = skip_spaces(at); *at != ')'; at = skip_spaces(at)) {
        if (part->argument_count > 0 && *at++ != ',')
            return NULL;
        at = skip_spaces(at);
        const char *end = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;

        if (!end || part->argument_count == TEMPLATE_MAX_ARGUMENTS)
            return NULL;
        part->arguments[part->argument_count++] = arena_copy(arena, at + 1, (size_t)(end - at - 1));
        at = end + 1;
    }
    return at + 1;
}

/* From after "${" to after "}"; NULL if it is not well formed. */
static const char *read_reference(struct template_part *part, struct arena *arena, const char *at)
{
    const char *name = at = skip_spaces(at);

    while (isalnum((unsigned char)*at) || (*at && strchr("_.-", *at)))
        at++;
    if (at == name)
        return NULL;
    part->name = arena_copy(arena, name, (size_t)(at - name));
    if (*at == '(' && !(at = read_arguments(part, arena, at + 1)))
        return NULL;
    at = skip_spaces(at);
    return *at == '}' ? at + 1 : NULL;
}

static void add_literal(struct template_parts *parts, struct arena *arena, const char *from, const char *to)
{
    if (to > from)
        ARENA_PUSH(arena, parts->items, parts->count,
                   ((struct template_part){.literal = {from, (size_t)(to - from)}}));
}

int template_split(struct template_parts *out, struct arena *arena, const struct value *string,
                   struct error *err)
{
    const char *at = string->text, *end = at + string->count, *mark;

    *out = (struct template_parts){0};
    while (string->is_template && (mark = memmem(at, (size_t)(end - at), "${", 2))) {
        struct template_part part = {.occurrence = mark};

        if (out->count >= MAX_PARTS)
            return error_at(err, string->place,
                            "this text has more than %d templates and pieces between them", MAX_PARTS);
        if (mark > at && mark[-1] == '$') {
            add_literal(out, arena, at, mark);
            add_literal(out, arena, mark + 1, mark + 2);
            at = mark + 2;
            continue;
        }
        add_literal(out, arena, at, mark);
        if (!(at = read_reference(&part, arena, mark + 2)))
            return error_at(err, string->place,
                            "a template is ${name} or ${function('text')}; write $${ for a literal ${");
        ARENA_PUSH(arena, out->items, out->count, part);
    }
    add_literal(out, arena, at, end);
    return 0;
}

static bool string_mentions(const struct value *string, const char *name)
{
    struct arena *arena = arena_new();
    struct template_parts parts;
    struct error ignored;
    bool found = false;

    if (template_split(&parts, arena, string, &ignored) == 0)
        for (size_t i = 0; i < parts.count; i++)
            found = found || (parts.items[i].name && strcmp(parts.items[i].name, name) == 0);
    arena_free(arena);
    return found;
}

bool template_mentions(const struct value *tree, const char *name)
{
    FOR_ITEMS (item, tree)
        if (template_mentions(item, name))
            return true;
    FOR_MEMBERS (member, tree)
        if (template_mentions(member->key, name) || template_mentions(member->value, name))
            return true;
    return tree && tree->is_template && strstr(tree->text, name) && string_mentions(tree, name);
}

bool template_is_in(const struct value *tree)
{
    FOR_ITEMS (item, tree)
        if (template_is_in(item))
            return true;
    FOR_MEMBERS (member, tree)
        if (member->key->is_template || template_is_in(member->value))
            return true;
    return tree->is_template;
}

static int fill(const struct value **out, const struct value *tree, struct filling *filling);

/* Leaves *out NULL if the name is unset. */
static int look_up(const struct value **out, const struct template_part *part, struct place place,
                   struct filling *filling)
{
    *out = NULL;
    if (!part->is_call && strncmp(part->name, "env.", 4) == 0) {
        const char *text = getenv(part->name + 4);

        *out = text ? value_string(filling->arena, text) : NULL;
        return *out ? allowance_spend(allowance_of(filling), (*out)->count, place, filling->err) : 0;
    }
    for (const struct scope *scope = filling->scope; scope && !*out; scope = scope->parent) {
        if (!part->is_call && !(*out = value_get(scope->variables, part->name)))
            *out = value_at(scope->variables, part->name);
        if (!*out && scope->resolve &&
            scope->resolve(out, filling->arena, part, scope->context, filling->err) < 0)
            return -1;
    }
    if (*out && allowance_spend_tree(allowance_of(filling), *out, filling->depth, place, filling->err) < 0)
        return -1;
    if (!*out || !template_is_in(*out))
        return 0;
    if (filling->nesting == MAX_NESTING)
        return error_at(filling->err, (*out)->place,
                        "the variable \"%s\" is made from itself, or from more than %d levels of others",
                        part->name, MAX_NESTING);
    filling->nesting++;
    int rc = fill(out, *out, filling);

    filling->nesting--;
    return rc;
}

static int evaluate(const struct value **out, const struct template_part *part, struct place place,
                    struct filling *filling)
{
    if (allowance_spend(allowance_of(filling), BYTES_OF_A_TEMPLATE, place, filling->err) < 0 ||
        look_up(out, part, place, filling) < 0) {
        if (!filling->err->place.source)
            filling->err->place = place;
        return -1;
    }
    if (*out)
        return 0;
    if (part->is_call)
        return error_at(filling->err, place, "there is no function %s() here", part->name);
    if (strncmp(part->name, "env.", 4) == 0)
        return error_at(filling->err, place, "the environment variable %s is not set", part->name + 4);
    return error_at(filling->err, place, "the variable \"%s\" is not set", part->name);
}

/* A text is only as untrusted as the part of it that would be unsafe in a command. */
static int join(struct bytes *out, bool *is_untrusted, struct template_parts parts, struct place place,
                template_escape *escape, struct filling *filling)
{
    struct buffer text = buffer_new(filling->arena);

    for (size_t i = 0; i < parts.count; i++) {
        struct bytes piece = parts.items[i].literal;
        const struct value *value = NULL;

        if (parts.items[i].name && evaluate(&value, &parts.items[i], place, filling) < 0)
            return -1;
        if (value)
            piece = value_is_scalar(value) ? value_bytes(value) : bytes_of(json_text(filling->arena, value));
        if (value && value_is_unsafe_argument(value, text.length == 0))
            *is_untrusted = true;
        /* An inner text is copied once more, and escapes may have made it longer. */
        if (value && (filling->nesting > 0 || !value_is_scalar(value)) &&
            allowance_spend(allowance_of(filling), piece.length, place, filling->err) < 0)
            return -1;
        if (value && escape)
            escape(&text, piece);
        else
            buffer_add(&text, piece.data, piece.length);
    }
    *out = buffer_bytes(&text);
    return 0;
}

static int fill_string(const struct value **out, const struct value *string, bool keep_type,
                       struct filling *filling)
{
    struct template_parts parts;
    struct bytes text;
    struct value *filled;

    *out = string;
    if (!string->is_template)
        return 0;
    if (template_split(&parts, filling->arena, string, filling->err) < 0)
        return -1;
    if (keep_type && parts.count == 1 && parts.items[0].name) {
        if (evaluate(out, &parts.items[0], string->place, filling) < 0)
            return -1;
        filled = value_clone(filling->arena, *out);
    } else {
        bool is_untrusted = false;

        if (join(&text, &is_untrusted, parts, string->place, NULL, filling) < 0)
            return -1;
        filled = value_from_bytes(filling->arena, text);
        filled->is_untrusted = is_untrusted;
    }
    filled->place = string->place;
    *out = filled;
    return 0;
}

static int refuse_twin_keys(const struct value *filled, const struct value *tree, struct filling *filling)
{
    for (size_t i = 0; tree->type == VALUE_MAP && i < tree->count; i++) {
        const struct value *key = filled->members[i].key;

        if (!tree->members[i].key->is_template)
            continue;
        /* Each such key is compared with all the others. */
        if (allowance_spend(allowance_of(filling), tree->count, key->place, filling->err) < 0)
            return -1;
        FOR_MEMBERS (other, filled)
            if (other != &filled->members[i] && value_equal(other->key, key))
                return error_at(filling->err, key->place,
                                "once it is filled in, this key is the same as another");
    }
    return 0;
}

static int fill(const struct value **out, const struct value *tree, struct filling *filling)
{
    if (value_is_scalar(tree) || !template_is_in(tree))
        return fill_string(out, tree, true, filling);

    struct value *filled = value_clone(filling->arena, tree);

    *out = filled;
    filling->depth++;
    for (size_t i = 0; tree->type == VALUE_LIST && i < tree->count; i++)
        if (fill(&filled->items[i], tree->items[i], filling) < 0)
            return -1;
    for (size_t i = 0; tree->type == VALUE_MAP && i < tree->count; i++)
        if (fill_string(&filled->members[i].key, tree->members[i].key, false, filling) < 0 ||
            fill(&filled->members[i].value, tree->members[i].value, filling) < 0)
            return -1;
    filling->depth--;
    return refuse_twin_keys(filled, tree, filling);
}

const struct value *scope_get(struct arena *arena, const struct scope *scope, const char *name)
{
    struct error ignored;
    struct filling filling = filling_new(arena, scope, &ignored);
    const struct value *value;

    if (look_up(&value, &(struct template_part){.name = name}, (struct place){0}, &filling) < 0)
        return NULL;
    return value;
}

int template_fill(const struct value **out, struct arena *arena, const struct value *tree,
                  const struct scope *scope, struct error *err)
{
    struct filling filling = filling_new(arena, scope, err);

    return fill(out, tree, &filling);
}

int template_text(struct bytes *out, struct arena *arena, const struct value *scalar,
                  const struct scope *scope, template_escape *escape, struct error *err)
{
    struct filling filling = filling_new(arena, scope, err);
    struct template_parts parts;

    if (!scalar->is_template) {
        *out = value_is_scalar(scalar) ? value_bytes(scalar) : bytes_of(json_text(arena, scalar));
        return 0;
    }
    if (template_split(&parts, arena, scalar, err) < 0)
        return -1;
    return join(out, &(bool){false}, parts, scalar->place, escape, &filling);
}
