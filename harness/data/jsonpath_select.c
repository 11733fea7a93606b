#include "jsonpath_tree.h"

#include "kontrak/data/number.h"

#include <string.h>

/* A step is about one node looked at. What is kept, or goes to PCRE2, costs more. */
enum { MAX_STEPS = 64000000, STEPS_PER_NODE = 16, STEPS_PER_SEARCH = 32, STEPS_PER_COMPILE = 256 };

struct search {
    struct arena *arena;
    const struct value *root;
    size_t steps, regex_steps;
};

static bool holds(struct search *search, const struct expression *test, const struct value *current);

static bool gave_up(const struct search *search)
{
    return search->steps > MAX_STEPS;
}

static bool spend(struct search *search, size_t steps)
{
    search->steps += steps;
    return !gave_up(search);
}

static long long from_start(long long index, long long length)
{
    return index < 0 ? length + index : index;
}

bool jsonpath_position(size_t *out, const struct selector *selector, const struct value *parent)
{
    if (selector->kind == SELECT_INDEX) {
        *out = (size_t)from_start(selector->index, (long long)value_count(parent));
        return value_is(parent, VALUE_LIST) && *out < parent->count;
    }
    for (*out = 0; value_is(parent, VALUE_MAP) && *out < parent->count; ++*out) {
        const struct value *key = parent->members[*out].key;

        if (bytes_equal((struct bytes){key->text, key->count}, selector->name))
            return true;
    }
    return false;
}

static bool find_position(size_t *out, struct search *search, const struct selector *selector,
                          const struct value *parent)
{
    bool found = jsonpath_position(out, selector, parent);

    spend(search, 1 + (selector->kind == SELECT_NAME ? *out : 0));
    return found;
}

/* For a singular path. It allocates nothing. */
static const struct value *follow(struct search *search, const struct jsonpath *path,
                                  const struct value *current)
{
    const struct value *value = path->is_relative ? current : search->root;
    size_t position;

    for (const struct segment *segment = path->segments; segment; segment = segment->next) {
        if (!find_position(&position, search, &segment->first, value))
            return NULL;
        value = jsonpath_child(value, position);
    }
    return value;
}

static const struct node *child_node(struct search *search, const struct node *parent, size_t position)
{
    struct node *node = ARENA_NEW(search->arena, struct node);

    *node = (struct node){jsonpath_child(parent->value, position), parent, position};
    return node;
}

static void add_child(struct nodes *out, struct search *search, const struct node *parent, size_t position)
{
    if (spend(search, STEPS_PER_NODE))
        ARENA_PUSH(search->arena, out->items, out->count, child_node(search, parent, position));
}

static long long slice_bound(long long index, long long length, long long step)
{
    long long lowest = step > 0 ? 0 : -1, highest = lowest + length;

    index = from_start(index, length);
    if (index < lowest)
        return lowest;
    return index > highest ? highest : index;
}

static void add_slice(struct nodes *out, struct search *search, const struct node *parent,
                      const struct slice *slice)
{
    if (parent->value->type != VALUE_LIST || slice->step == 0)
        return;

    bool forward = slice->step > 0;
    long long length = (long long)parent->value->count;
    long long at = forward ? 0 : length - 1, end = forward ? length : -1;

    if (slice->has_start)
        at = slice_bound(slice->start, length, slice->step);
    if (slice->has_end)
        end = slice_bound(slice->end, length, slice->step);
    for (; forward ? at < end : at > end; at += slice->step)
        add_child(out, search, parent, (size_t)at);
}

static void add_selected(struct nodes *out, struct search *search, const struct node *parent,
                         const struct selector *selector)
{
    size_t position;

    if (selector->kind == SELECT_SLICE) {
        add_slice(out, search, parent, &selector->slice);
    } else if (selector->kind == SELECT_NAME || selector->kind == SELECT_INDEX) {
        if (find_position(&position, search, selector, parent->value))
            add_child(out, search, parent, position);
    } else {
        for (position = 0; position < value_count(parent->value) && !gave_up(search); position++)
            if (selector->kind == SELECT_WILDCARD ||
                holds(search, selector->filter, jsonpath_child(parent->value, position)))
                add_child(out, search, parent, position);
    }
}

/* The node and all below it that have children. They are gathered before any filter runs, so that the depth
 * of the tree and that of the filters do not multiply on the stack. */
static void add_parents(struct nodes *out, struct search *search, const struct node *node)
{
    if (!spend(search, STEPS_PER_NODE + value_count(node->value)))
        return;
    ARENA_PUSH(search->arena, out->items, out->count, node);
    for (size_t i = 0; i < value_count(node->value) && !gave_up(search); i++)
        if (value_count(jsonpath_child(node->value, i)) > 0)
            add_parents(out, search, child_node(search, node, i));
}

static struct nodes apply_segment(struct search *search, const struct segment *segment, struct nodes input)
{
    struct nodes parents = segment->descends ? (struct nodes){0} : input, output = {0};

    for (size_t i = 0; segment->descends && i < input.count; i++)
        add_parents(&parents, search, input.items[i]);
    for (size_t i = 0; i < parents.count; i++)
        for (const struct selector *each = &segment->first; each && spend(search, 1); each = each->next)
            add_selected(&output, search, parents.items[i], each);
    return output;
}

static struct nodes run(struct search *search, const struct jsonpath *path, const struct value *current)
{
    struct node *start = ARENA_NEW(search->arena, struct node);
    struct nodes nodes = {0};

    start->value = path->is_relative ? current : search->root;
    if (start->value && spend(search, STEPS_PER_NODE))
        ARENA_PUSH(search->arena, nodes.items, nodes.count, start);
    for (const struct segment *each = path->segments; each && nodes.count > 0; each = each->next)
        nodes = apply_segment(search, each, nodes);
    return nodes;
}

static const struct value *count_value(struct search *search, size_t count)
{
    spend(search, STEPS_PER_NODE);
    return value_integer(search->arena, (long long)count);
}

static const struct value *length_of(struct search *search, const struct value *value)
{
    if (value_is(value, VALUE_STRING) && spend(search, value->count / 4))
        return count_value(search, jsonpath_characters(value_bytes(value)));
    return value && !value_is_scalar(value) ? count_value(search, value->count) : NULL;
}

/* NULL is the RFC's Nothing. */
static const struct value *evaluate(struct search *search, const struct expression *expression,
                                    const struct value *current)
{
    struct nodes nodes;

    switch (expression->operation) {
    case OP_QUERY:
        return follow(search, &expression->query, current);
    case OP_LENGTH:
        return length_of(search, evaluate(search, expression->operands, current));
    case OP_COUNT:
        return count_value(search, run(search, &expression->operands->query, current).count);
    case OP_VALUE:
        nodes = run(search, &expression->operands->query, current);
        return nodes.count == 1 ? nodes.items[0]->value : NULL;
    default:
        return expression->literal;
    }
}

/* The most steps that comparing it with another can take. Members may come in any order. */
static size_t weight(const struct value *value)
{
    size_t steps = 1 + (value->type == VALUE_MAP ? value->count * value->count : value->count) / 4;

    for (size_t i = 0; i < value_count(value); i++)
        steps += weight(jsonpath_child(value, i));
    return steps;
}

static bool equal(struct search *search, const struct value *a, const struct value *b)
{
    if (!a || !b)
        return a == b;
    if (a->type != b->type || (a->type != VALUE_NUMBER && a->count != b->count))
        return false;
    return spend(search, weight(a) + weight(b)) && value_equal(a, b);
}

static bool less(struct search *search, const struct value *a, const struct value *b)
{
    if (!a || !b || a->type != b->type || !value_is_scalar(a) || !spend(search, weight(a) + weight(b)))
        return false;
    if (a->type != VALUE_STRING)
        return a->type == VALUE_NUMBER && number_compare(a->text, b->text) < 0;

    /* UTF-8 sorts as its code points do. */
    int order = memcmp(a->text, b->text, a->count < b->count ? a->count : b->count);

    return order < 0 || (order == 0 && a->count < b->count);
}

static bool matches(struct search *search, const struct expression *call, const struct value *subject,
                    const struct value *pattern)
{
    if (!value_is(subject, VALUE_STRING) || !value_is(pattern, VALUE_STRING) ||
        !spend(search, STEPS_PER_SEARCH + subject->count))
        return false;

    const struct regex *regex = call->regex;
    struct arena *scratch = NULL;

    if (!regex && spend(search, STEPS_PER_COMPILE + pattern->count * STEPS_PER_NODE)) {
        scratch = arena_new();
        regex = iregexp_compile(scratch, value_bytes(pattern), call->operation == OP_MATCH);
    }

    enum regex_result result =
        regex ? regex_search_more(regex, value_bytes(subject), &search->regex_steps) : REGEX_NO_MATCH;

    arena_free(scratch);
    if (result == REGEX_GAVE_UP)
        spend(search, MAX_STEPS);
    return result == REGEX_MATCH;
}

static bool relates(struct search *search, const struct expression *test, const struct value *current)
{
    const struct value *a = evaluate(search, test->operands, current);
    const struct value *b = evaluate(search, test->operands->next, current);

    switch (test->operation) {
    case OP_EQUAL:
        return equal(search, a, b);
    case OP_UNEQUAL:
        return !equal(search, a, b);
    case OP_LESS:
        return less(search, a, b);
    case OP_GREATER:
        return less(search, b, a);
    case OP_AT_MOST:
        return less(search, a, b) || equal(search, a, b);
    case OP_AT_LEAST:
        return less(search, b, a) || equal(search, a, b);
    default:
        return matches(search, test, a, b);
    }
}

static bool holds(struct search *search, const struct expression *test, const struct value *current)
{
    bool decisive = test->operation == OP_OR;

    if (!spend(search, 1))
        return false;
    switch (test->operation) {
    case OP_OR:
    case OP_AND:
        for (const struct expression *operand = test->operands; operand; operand = operand->next)
            if (holds(search, operand, current) == decisive)
                return decisive;
        return !decisive;
    case OP_NOT:
        return !holds(search, test->operands, current);
    case OP_QUERY:
        if (test->query.is_singular)
            return follow(search, &test->query, current) != NULL;
        return run(search, &test->query, current).count > 0;
    default:
        return relates(search, test, current);
    }
}

bool jsonpath_locate(struct nodes *out, struct arena *arena, const struct jsonpath *path,
                     const struct value *root)
{
    struct search search = {.arena = arena, .root = root};

    *out = run(&search, path, root);
    return !gave_up(&search);
}

const struct value *jsonpath_select(struct arena *arena, const struct jsonpath *path,
                                    const struct value *root)
{
    struct value *list = value_list(arena);

    if (path->is_singular) {
        const struct value *found = follow(&(struct search){.root = root}, path, root);

        if (found)
            value_append(arena, list, found);
        return list;
    }

    struct arena *scratch = arena_new();
    struct nodes nodes;
    bool finished = jsonpath_locate(&nodes, scratch, path, root);

    for (size_t i = 0; finished && i < nodes.count; i++)
        value_append(arena, list, nodes.items[i]->value);
    arena_free(scratch);
    return finished ? list : NULL;
}
