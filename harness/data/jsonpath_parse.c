#include "jsonpath_tree.h"

#include "kontrak/base/suggest.h"
#include "kontrak/data/json.h"
#include "kontrak/data/number.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 32 };
static const long long MAX_INDEX = (1LL << 53) - 1;

struct parser {
    struct arena *arena;
    const char *start, *at, *end; /* a NUL follows the text */
    struct error *err;
    int nesting;
};

static const struct function {
    const char *name;
    enum operation operation;
    int arity;
    bool takes_nodes;
} functions[] = {
    {"length", OP_LENGTH, 1, false}, {"count", OP_COUNT, 1, true},    {"value", OP_VALUE, 1, true},
    {"match", OP_MATCH, 2, false},   {"search", OP_SEARCH, 2, false},
};

static const struct {
    const char *symbol;
    enum operation operation;
} comparisons[] = {{"==", OP_EQUAL},    {"!=", OP_UNEQUAL}, {"<=", OP_AT_MOST},
                   {">=", OP_AT_LEAST}, {"<", OP_LESS},     {">", OP_GREATER}};

static int parse_segments(struct jsonpath *path, struct parser *parser);
static int parse_logical(struct expression *out, struct parser *parser, enum operation joint);
static int parse_operand(struct expression *out, struct parser *parser);

static int refuse_at(const struct parser *parser, const char *at, const char *cause)
{
    if (at == parser->end)
        return error_set(parser->err, "bad JSONPath at its end: %s", cause);
    return error_set(parser->err, "bad JSONPath at character %zu: %s",
                     1 + jsonpath_characters((struct bytes){parser->start, (size_t)(at - parser->start)}),
                     cause);
}

static int refuse(const struct parser *parser, const char *cause)
{
    return refuse_at(parser, parser->at, cause);
}

static void skip_blanks(struct parser *parser)
{
    while (*parser->at == ' ' || *parser->at == '\t' || *parser->at == '\n' || *parser->at == '\r')
        parser->at++;
}

static bool take(struct parser *parser, char c)
{
    if (*parser->at != c)
        return false;
    parser->at++;
    return true;
}

/* With the blanks on both sides of it. */
static bool take_symbol(struct parser *parser, const char *symbol)
{
    skip_blanks(parser);
    if (strncmp(parser->at, symbol, strlen(symbol)) != 0)
        return false;
    parser->at += strlen(symbol);
    skip_blanks(parser);
    return true;
}

static bool at_quote(const struct parser *parser)
{
    return *parser->at == '\'' || *parser->at == '"';
}

static bool at_number(const struct parser *parser)
{
    return *parser->at == '-' || isdigit((unsigned char)*parser->at);
}

/* But for the quotes, the escapes are JSON's, so the JSON reader decodes them. */
static int parse_string(struct bytes *out, struct parser *parser)
{
    const char *opening = parser->at++;
    struct buffer json = buffer_new(parser->arena);
    bool has_escape = false;
    const struct value *string;

    buffer_add_char(&json, '"');
    for (; *parser->at != *opening; parser->at++) {
        if (parser->at == parser->end)
            return refuse_at(parser, opening, "this quote is never closed");
        if ((unsigned char)*parser->at < ' ')
            return refuse(parser, "a control character must be escaped");
        if (*parser->at == '\\') {
            has_escape = true;
            if (*++parser->at != *opening && (!*parser->at || !strchr("bfnrtu/\\", *parser->at)))
                return refuse_at(parser, parser->at - 1, "unknown escape; write \\\\ for a backslash");
            if (*parser->at != '\'')
                buffer_add_char(&json, '\\');
        } else if (*parser->at == '"') {
            buffer_add_char(&json, '\\');
        }
        buffer_add_char(&json, *parser->at);
    }
    buffer_add_char(&json, '"');
    *out = (struct bytes){opening + 1, (size_t)(parser->at++ - opening - 1)};
    if (!has_escape)
        return 0;
    if (json_read(&string, parser->arena, buffer_bytes(&json), parser->err) < 0)
        return refuse_at(parser, opening, "this string has a bad \\u escape");
    *out = value_bytes(string);
    return 0;
}

static int parse_integer(long long *out, struct parser *parser)
{
    const char *digits = parser->at + (*parser->at == '-');
    char *end;

    if (!isdigit((unsigned char)*digits))
        return refuse_at(parser, digits, "expected a digit");
    *out = strtoll(parser->at, &end, 10);
    if (*digits == '0' && end > parser->at + 1)
        return refuse(parser, "an index has no leading zero, and 0 has no sign");
    if (*out > MAX_INDEX || *out < -MAX_INDEX)
        return refuse(parser, "this index is out of range");
    parser->at = end;
    return 0;
}

static int parse_index_or_slice(struct selector *out, struct parser *parser)
{
    struct slice slice = {.step = 1, .has_start = at_number(parser)};

    if (slice.has_start && parse_integer(&slice.start, parser) < 0)
        return -1;
    if (!take_symbol(parser, ":")) {
        *out = (struct selector){.kind = SELECT_INDEX, .index = slice.start};
        return 0;
    }
    slice.has_end = at_number(parser);
    if (slice.has_end && parse_integer(&slice.end, parser) < 0)
        return -1;
    if (take_symbol(parser, ":") && at_number(parser) && parse_integer(&slice.step, parser) < 0)
        return -1;
    *out = (struct selector){.kind = SELECT_SLICE, .slice = slice};
    return 0;
}

static struct expression *expression_new(const struct parser *parser)
{
    return ARENA_NEW(parser->arena, struct expression);
}

/* Makes `expression` the first operand of a new one that takes its place. */
static struct expression *wrap(struct expression *expression, const struct parser *parser,
                               enum operation operation)
{
    struct expression *operand = expression_new(parser);

    *operand = *expression;
    *expression = (struct expression){.operation = operation, .operands = operand};
    return operand;
}

static bool gives_truth(const struct expression *operand)
{
    return operand->operation == OP_MATCH || operand->operation == OP_SEARCH;
}

static int require_value(const struct expression *operand, const struct parser *parser, const char *at)
{
    if (gives_truth(operand))
        return refuse_at(parser, at, "match() and search() are tests, and give no value");
    if (operand->operation == OP_QUERY && !operand->query.is_singular)
        return refuse_at(parser, at, "one value is needed here, but this path can match several");
    return 0;
}

static int parse_arguments(struct expression *call, struct parser *parser, const struct function *function)
{
    const char *arity = function->arity == 1 ? "this function takes one argument, then \")\""
                                             : "this function takes two arguments, then \")\"";
    struct expression **link = &call->operands;

    for (int i = 0; i < function->arity; i++) {
        if (i > 0 && !take_symbol(parser, ","))
            return refuse(parser, arity);

        const char *at = parser->at;
        struct expression *argument = *link = expression_new(parser);

        if (parse_operand(argument, parser) < 0)
            return -1;
        if (function->takes_nodes && argument->operation != OP_QUERY)
            return refuse_at(parser, at, "this function takes a path");
        if (!function->takes_nodes && require_value(argument, parser, at) < 0)
            return -1;
        if (i == 1 && value_is(argument->literal, VALUE_STRING))
            call->regex =
                iregexp_compile(parser->arena, value_bytes(argument->literal), call->operation == OP_MATCH);
        link = &argument->next;
    }
    return take_symbol(parser, ")") ? 0 : refuse(parser, arity);
}

static int parse_call(struct expression *out, struct parser *parser, size_t name_length)
{
    struct suggestion suggestion = {.typed = arena_copy(parser->arena, parser->at, name_length)};

    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(suggestion.typed, functions[i].name) == 0) {
            parser->at += name_length + 1;
            skip_blanks(parser);
            out->operation = functions[i].operation;
            return parse_arguments(out, parser, &functions[i]);
        }
        suggestion_offer(&suggestion, functions[i].name);
    }
    return refuse(parser, arena_printf(parser->arena, "there is no function %s()%s", suggestion.typed,
                                       suggestion_hint(parser->arena, &suggestion)));
}

static int parse_literal(struct expression *out, struct parser *parser)
{
    static const struct value *const words[] = {&value_true, &value_false, &value_null};
    struct bytes text = {parser->at, (size_t)(parser->end - parser->at)};

    out->operation = OP_LITERAL;
    if (at_quote(parser)) {
        if (parse_string(&text, parser) < 0)
            return -1;
        out->literal = value_from_bytes(parser->arena, text);
        return 0;
    }
    text.length = number_span(text);
    if (text.length > 0)
        out->literal = value_number(parser->arena, arena_copy(parser->arena, text.data, text.length));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strncmp(parser->at, words[i]->text, words[i]->count) == 0)
            out->literal = words[i];
    if (!out->literal)
        return refuse(parser, "expected a path from @ or $, a quoted string, a number or a function");
    parser->at += out->literal->count;
    return 0;
}

static int enter(struct parser *parser)
{
    return ++parser->nesting > MAX_NESTING ? refuse(parser, "this filter is nested too deeply") : 0;
}

static int leave(struct parser *parser, int rc)
{
    parser->nesting--;
    return rc;
}

static int parse_operand(struct expression *out, struct parser *parser)
{
    size_t word = 0;

    if (enter(parser) < 0)
        return -1;
    if (*parser->at == '@' || *parser->at == '$') {
        out->operation = OP_QUERY;
        out->query.is_relative = *parser->at++ == '@';
        return leave(parser, parse_segments(&out->query, parser));
    }
    while (jsonpath_is_name_byte(parser->at[word]))
        word++;
    if (word > 0 && parser->at[word] == '(')
        return leave(parser, parse_call(out, parser, word));
    return leave(parser, parse_literal(out, parser));
}

static int parse_group(struct expression *out, struct parser *parser)
{
    if (enter(parser) < 0 || parse_logical(out, parser, OP_OR) < 0)
        return -1;
    return leave(parser, take_symbol(parser, ")") ? 0 : refuse(parser, "expected \")\""));
}

static int parse_right_side(struct expression *left, struct parser *parser)
{
    const char *at = parser->at;

    left->next = expression_new(parser);
    return parse_operand(left->next, parser) < 0 ? -1 : require_value(left->next, parser, at);
}

static int parse_test(struct expression *out, struct parser *parser, bool may_compare)
{
    const char *at = parser->at;

    if (take_symbol(parser, "("))
        return parse_group(out, parser);
    if (parse_operand(out, parser) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (!take_symbol(parser, comparisons[i].symbol))
            continue;
        if (!may_compare)
            return refuse_at(parser, at, "a comparison after \"!\" needs parentheses");
        if (require_value(out, parser, at) < 0)
            return -1;
        return parse_right_side(wrap(out, parser, comparisons[i].operation), parser);
    }
    if (*parser->at == '=')
        return refuse(parser, "write == to compare, or match() for a pattern");
    if (out->operation != OP_QUERY && !gives_truth(out))
        return refuse_at(parser, at, "this value must be compared with another");
    return 0;
}

static int parse_term(struct expression *out, struct parser *parser, enum operation joint)
{
    if (joint == OP_OR)
        return parse_logical(out, parser, OP_AND);
    if (!take_symbol(parser, "!"))
        return parse_test(out, parser, true);
    return parse_test(wrap(out, parser, OP_NOT), parser, false);
}

/* A run of || or of && is one flat list, so that its length does not deepen the recursion. */
static int parse_logical(struct expression *out, struct parser *parser, enum operation joint)
{
    struct expression *last = NULL;

    if (parse_term(out, parser, joint) < 0)
        return -1;
    while (take_symbol(parser, joint == OP_OR ? "||" : "&&")) {
        if (!last)
            last = wrap(out, parser, joint);
        last->next = expression_new(parser);
        last = last->next;
        if (parse_term(last, parser, joint) < 0)
            return -1;
    }
    return 0;
}

static int parse_selector(struct selector *out, struct parser *parser)
{
    skip_blanks(parser);
    if (at_quote(parser)) {
        out->kind = SELECT_NAME;
        return parse_string(&out->name, parser);
    }
    if (at_number(parser) || *parser->at == ':')
        return parse_index_or_slice(out, parser);
    if (take(parser, '*')) {
        out->kind = SELECT_WILDCARD;
        return 0;
    }
    if (!take_symbol(parser, "?"))
        return refuse(parser, "expected a quoted name, an index, a slice, * or a ?filter");

    struct expression *filter = expression_new(parser);

    *out = (struct selector){.kind = SELECT_FILTER, .filter = filter};
    return parse_logical(filter, parser, OP_OR);
}

static int parse_brackets(struct selector *selector, struct parser *parser)
{
    while (parse_selector(selector, parser) == 0) {
        if (!take_symbol(parser, ","))
            return take(parser, ']') ? 0 : refuse(parser, "expected \"]\"");
        selector->next = ARENA_NEW(parser->arena, struct selector);
        selector = selector->next;
    }
    return -1;
}

static int parse_shorthand(struct selector *out, struct parser *parser)
{
    const char *name = parser->at;

    if (take(parser, '*')) {
        out->kind = SELECT_WILDCARD;
        return 0;
    }
    while (jsonpath_is_name_byte(*parser->at))
        parser->at++;
    if (parser->at == name)
        return refuse(parser, "expected a name or * after the dot");
    if (isdigit((unsigned char)*name))
        return refuse_at(parser, name, "a name after a dot cannot start with a digit; write [0] or ['0']");
    if (*parser->at == '-')
        return refuse(parser, "a name with \"-\" goes in brackets, as in ['a-b']");
    *out = (struct selector){.kind = SELECT_NAME, .name = {name, (size_t)(parser->at - name)}};
    return 0;
}

static int parse_segment(struct segment *out, struct parser *parser)
{
    bool dotted = take(parser, '.');

    out->descends = dotted && take(parser, '.');
    if ((!dotted || out->descends) && take(parser, '['))
        return parse_brackets(&out->first, parser);
    return parse_shorthand(&out->first, parser);
}

static int parse_segments(struct jsonpath *path, struct parser *parser)
{
    path->is_singular = true;
    for (struct segment **link = &path->segments;;) {
        const char *before_blanks = parser->at;

        skip_blanks(parser);
        if (*parser->at != '.' && *parser->at != '[') {
            parser->at = before_blanks;
            return 0;
        }

        struct segment *segment = *link = ARENA_NEW(parser->arena, struct segment);

        if (parse_segment(segment, parser) < 0)
            return -1;
        if (segment->descends || segment->first.next ||
            (segment->first.kind != SELECT_NAME && segment->first.kind != SELECT_INDEX))
            path->is_singular = false;
        link = &segment->next;
    }
}

int jsonpath_parse(const struct jsonpath **out, struct arena *arena, struct bytes text, struct error *err)
{
    const char *copy = arena_copy(arena, text.data, text.length);
    struct parser parser = {arena, copy, copy, copy + text.length, err, 0};
    struct jsonpath *path = ARENA_NEW(arena, struct jsonpath);

    *out = path;
    if (!take(&parser, '$'))
        return refuse(&parser, "it must start with $, as in $.id");
    if (parse_segments(path, &parser) < 0)
        return -1;
    return parser.at == parser.end ? 0 : refuse(&parser, "expected \".\", \"[\" or the end");
}

bool jsonpath_is_singular(const struct jsonpath *path)
{
    return path->is_singular;
}
