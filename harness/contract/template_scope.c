#include "kontrak/contract/template_scope.h"

#include "kontrak/base/suggest.h"
#include "scalar.h"
#include "shape.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One name, as it is looked for. */
struct search {
    struct arena *arena;
    const struct template_part *part;
    const char *found;   /* its entry in `late` */
    const char *misused; /* an entry with its name, but other arguments */
};

static const struct template_scope *extend(struct arena *arena, struct template_scope inner)
{
    struct template_scope *scope = ARENA_NEW(arena, struct template_scope);

    *scope = inner;
    return scope;
}

const struct template_scope *
template_scope_with_names(struct arena *arena, const struct template_scope *outer, const struct value *names)
{
    return names ? extend(arena, (struct template_scope){.outer = outer, .names = names}) : outer;
}

const struct template_scope *template_scope_with_keys(struct arena *arena, const struct template_scope *outer,
                                                      const struct value *map)
{
    return map ? extend(arena, (struct template_scope){.outer = outer, .variables = map}) : outer;
}

const struct template_scope *template_scope_with_shape(struct arena *arena,
                                                       const struct template_scope *outer, const char *shape)
{
    return template_scope_with_names(arena, outer, shape_get(shape_named(shape), "late"));
}

const struct template_scope *template_scope_with_section(struct arena *arena,
                                                         const struct template_scope *outer,
                                                         const struct value *section)
{
    FOR_ITEMS (action, value_get(section, "setup"))
        outer = template_scope_with_keys(arena, outer, value_get(action, "capture"));
    return template_scope_with_keys(arena, outer, value_get(section, "capture"));
}

static size_t parameter_count(const char *parameters)
{
    size_t count = parameters[1] != ')';

    while (*++parameters)
        count += *parameters == ',';
    return count;
}

/* A late name such as request.json.* stands for that value and all of its members. */
static bool reaches_into(const char *used, struct bytes late)
{
    if (late.length < 2 || strncmp(late.data + late.length - 2, ".*", 2) != 0)
        return false;

    size_t length = late.length - 2;

    return strncmp(used, late.data, length) == 0 && (!used[length] || used[length] == '.');
}

static void search_names(struct search *search, const struct value *names)
{
    FOR_ITEMS (inner, names)
        search_names(search, inner);
    if (value_is(names, VALUE_MAP))
        search_names(search, shape_get(names, "late"));
    if (!value_is_scalar(names))
        return;

    const char *parameters = strchr(names->text, '(');
    struct bytes name = {names->text, strcspn(names->text, "(")};
    const struct template_part *part = search->part;

    if (!part->is_call && reaches_into(part->name, name))
        search->found = names->text;
    if (!bytes_equal(name, bytes_of(part->name)))
        return;
    if (parameters ? part->is_call && parameter_count(parameters) == part->argument_count : !part->is_call)
        search->found = names->text;
    else
        search->misused = names->text;
}

static void offer_names(struct suggestion *suggestion, struct arena *arena, const struct value *names)
{
    FOR_ITEMS (inner, names)
        offer_names(suggestion, arena, inner);
    if (value_is(names, VALUE_MAP))
        offer_names(suggestion, arena, shape_get(names, "late"));
    if (value_is_scalar(names))
        suggestion_offer(suggestion, arena_copy(arena, names->text, strcspn(names->text, "(")));
}

static void offer_keys(struct suggestion *suggestion, const struct value *map)
{
    FOR_MEMBERS (member, map)
        suggestion_offer(suggestion, member->key->text);
}

static const char *hint_in_scope(const struct search *search, const struct template_scope *scope,
                                 const struct scope *variables)
{
    const struct value *case_values = value_get(variables->variables, "case");
    struct suggestion suggestion = {.typed = search->part->name};

    for (; scope; scope = scope->outer) {
        offer_names(&suggestion, search->arena, scope->names);
        offer_keys(&suggestion, scope->variables);
    }
    for (; variables; variables = variables->parent)
        offer_keys(&suggestion, variables->variables);
    FOR_MEMBERS (member, case_values)
        suggestion_offer(&suggestion, arena_printf(search->arena, "case.%s", member->key->text));
    return suggestion_hint(search->arena, &suggestion);
}

/* What a captured value holds is not known yet, so any dotted name may reach into it. */
static bool is_captured(const struct value *variables, const char *name)
{
    return value_get(variables, name) || value_get_bytes(variables, (struct bytes){name, strcspn(name, ".")});
}

static int check_arguments(const struct search *search, struct place place, struct error *err)
{
    const char *at = strchr(search->found, '(');

    for (size_t i = 0; at && i < search->part->argument_count; i++) {
        size_t length = strcspn(++at, ",)");
        struct value *argument = value_string(search->arena, search->part->arguments[i]);
        const char *where = arena_printf(search->arena, "argument %zu of %s()", i + 1, search->part->name);
        const struct value *unused;

        argument->place = place;
        if (scalar_conform(&unused, search->arena, argument,
                           shape_named(arena_copy(search->arena, at, length)), where, err) < 0)
            return -1;
        at += length;
    }
    return 0;
}

static int check_environment(struct arena *arena, const char *name, struct place place, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    if (getenv(name))
        return 0;
    for (char **entry = environ; *entry; entry++)
        suggestion_offer(&suggestion, arena_copy(arena, *entry, strcspn(*entry, "=")));
    return error_at(err, place, "the environment variable %s is not set%s", name,
                    suggestion_hint(arena, &suggestion));
}

static int check_part(bool *needs_run, struct search *search, struct place place,
                      const struct template_scope *scope, const struct scope *variables, struct error *err)
{
    const char *name = search->part->name;
    bool is_call = search->part->is_call, captured = false;

    if (!is_call && strncmp(name, "env.", strlen("env.")) == 0)
        return check_environment(search->arena, name + strlen("env."), place, err);
    for (const struct template_scope *each = scope; each && !captured; each = each->outer) {
        captured = !is_call && each->variables && is_captured(each->variables, name);
        search_names(search, each->names);
    }
    if (captured || search->found) {
        *needs_run = true;
        return captured ? 0 : check_arguments(search, place, err);
    }
    for (const struct scope *each = variables; each && !is_call; each = each->parent)
        if (value_get(each->variables, name) || value_at(each->variables, name))
            return 0;
    if (search->misused)
        return error_at(err, place, "%s is written ${%s}", name, search->misused);
    if (!is_call && getenv(name))
        return error_at(err, place, "the variable \"%s\" is not set here; the environment's is ${env.%s}",
                        name, name);
    return error_at(err, place,
                    is_call ? "there is no function %s() here%s" : "the variable \"%s\" is not set here%s",
                    name, hint_in_scope(search, scope, variables));
}

int template_scope_check(bool *needs_run, struct arena *arena, const struct value *tree,
                         const struct template_scope *scope, const struct scope *variables, struct error *err)
{
    struct template_parts parts = {0};

    FOR_ITEMS (item, tree)
        if (template_scope_check(needs_run, arena, item, scope, variables, err) < 0)
            return -1;
    FOR_MEMBERS (member, tree)
        if (template_scope_check(needs_run, arena, member->key, scope, variables, err) < 0 ||
            template_scope_check(needs_run, arena, member->value, scope, variables, err) < 0)
            return -1;
    if (tree && tree->is_template && template_split(&parts, arena, tree, err) < 0)
        return -1;
    for (size_t i = 0; i < parts.count; i++) {
        struct search search = {.arena = arena, .part = &parts.items[i]};

        if (allowance_spend(variables->allowance, BYTES_OF_A_TEMPLATE, tree->place, err) < 0 ||
            (parts.items[i].name && check_part(needs_run, &search, tree->place, scope, variables, err) < 0))
            return -1;
    }
    return 0;
}
