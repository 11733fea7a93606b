#include "named.h"

#include "kontrak/secrets/names.h"
#include "secret_kind.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 200, LONGEST_PART_HEAD = 300, LONGEST_SCHEME = 20 };

/* A member of a pair, whose other member may still come. */
struct half {
    const char *start; /* of its value; NULL if there is none, or its object has ended */
    const char *read;  /* how far the text after it has been gone through */
    size_t depth;      /* of brackets there */
};

struct scan {
    const char *start, *end;
    const char *walked; /* objects up to here have been gone through */
    named_visitor *visit;
    void *context;
    struct half pair_name, pair_value;
};

static struct scan scan_of(struct bytes text, named_visitor *visit, void *context)
{
    return (struct scan){text.data, text.data + text.length, text.data, visit, .context = context};
}

static struct bytes between(const char *start, const char *end)
{
    return (struct bytes){start, (size_t)(end - start)};
}

static bool is_in(char c, const char *set)
{
    /* The sets are so short that strchr() would take longer. */
    while (*set && *set != c)
        set++;
    return *set != '\0';
}

static bool is_word(struct bytes text, const char *word)
{
    return text.length == strlen(word) && strncasecmp(text.data, word, text.length) == 0;
}

static bool is_at(const struct scan *scan, const char *at, const char *set)
{
    return at >= scan->start && at < scan->end && is_in(*at, set);
}

static const char *skip(const struct scan *scan, const char *at, const char *set)
{
    while (is_at(scan, at, set))
        at++;
    return at;
}

static const char *skip_to(const struct scan *scan, const char *at, const char *set)
{
    while (at < scan->end && !is_in(*at, set))
        at++;
    return at;
}

static const char *closing_quote(const struct scan *scan, const char *opening)
{
    const char *at = opening + 1;

    while (at < scan->end && *at != *opening)
        at += *at == '\\' && at + 1 < scan->end ? 2 : 1;
    return at;
}

static struct bytes name_before(const struct scan *scan, const char *end, const char *marks)
{
    const char *at = end;

    while (at > scan->start && end - at < LONGEST_NAME &&
           (isalnum((unsigned char)at[-1]) || is_in(at[-1], marks)))
        at--;
    return between(at, end);
}

static bool is_after(const struct scan *scan, struct bytes name, const char *set)
{
    return name.data > scan->start && is_in(name.data[-1], set);
}

/* Returns where the value ends. */
static const char *report(const struct scan *scan, struct named_value found)
{
    static const char *const flags[] = {"", "true", "false", "null"};
    bool is_flag = false;

    for (size_t i = 0; i < COUNT_OF(flags); i++)
        is_flag |= bytes_equal(found.value, bytes_of(flags[i]));
    if (!is_flag)
        scan->visit(&found, scan->context);
    return found.value.data + found.value.length;
}

/* A string's contents or a number; with no data for anything else. */
static struct bytes scalar_at(const struct scan *scan, const char *at)
{
    if (is_at(scan, at, "\"'"))
        return between(at + 1, closing_quote(scan, at));
    if (is_at(scan, at, "-0123456789"))
        return between(at, skip(scan, at, "-+.eE0123456789"));
    return (struct bytes){0};
}

static void walk_container(struct scan *scan, const char *at, struct bytes name)
{
    bool is_member = false, is_readable = false;
    size_t depth = 0;

    do {
        struct bytes scalar = scalar_at(scan, at);

        if (!scalar.data) {
            depth += is_in(*at, "{[");
            depth -= is_in(*at, "}]");
            is_readable &= !is_in(*at, "{,");
            at++;
            continue;
        }
        const char *end = scalar.data + scalar.length;

        at = skip(scan, end + (scalar.data > at && end < scan->end), " \t\r\n");
        if (is_at(scan, at, ":")) {
            name = scalar;
            is_member = true;
            is_readable = name_is_descriptive(name);
        } else if (!is_readable) {
            report(scan, (struct named_value){name, scalar, '\\', is_member});
        }
    } while (depth > 0 && at < scan->end);
    scan->walked = at;
}

/* Returns where a scalar ends, and NULL for anything else. */
static const char *read_value(struct scan *scan, const char *at, struct bytes name)
{
    if (is_at(scan, at, "{[") && at >= scan->walked)
        walk_container(scan, at, name);

    struct bytes scalar = scalar_at(scan, at);

    return scalar.data ? report(scan, (struct named_value){name, scalar, '\\', false}) : NULL;
}

/* Whether the member with this colon is in the same object. It goes on from where it last stopped. */
static bool is_beside(struct half *half, const char *colon)
{
    for (; half->start && half->read < colon; half->read++) {
        if (is_in(*half->read, "\"'"))
            half->read = closing_quote(&(struct scan){.end = colon}, half->read);
        else if (is_in(*half->read, "{["))
            half->depth++;
        else if (is_in(*half->read, "}]") && half->depth-- == 0)
            half->start = NULL;
    }
    return half->start && half->depth == 0;
}

/* {"name": "Authorization", "value": "..."}, in any order and with any other members. */
static void read_pair(struct scan *scan, enum pair_part part, const char *colon)
{
    const char *at = skip(scan, colon + 1, " \t\r\n");
    struct half *own = part == PAIR_NAME ? &scan->pair_name : &scan->pair_value;
    struct half *other = part == PAIR_NAME ? &scan->pair_value : &scan->pair_name;

    if (part == PAIR_NAME && !name_is_sensitive(scalar_at(scan, at)))
        return;
    *own = (struct half){at, at, 0};
    if (!is_beside(other, colon))
        return;
    read_value(scan, scan->pair_value.start, scalar_at(scan, scan->pair_name.start));
    own->start = other->start = NULL;
}

/* "name": value */
static const char *read_member(struct scan *scan, const char *quote, const char *colon)
{
    const char *from = quote - scan->start > LONGEST_NAME ? quote - LONGEST_NAME : scan->start;
    const char *opening = memrchr(from, *quote, (size_t)(quote - from));
    struct bytes name = between(opening ? opening + 1 : from, quote);

    enum pair_part part = pair_part_of(name);

    if (part != PAIR_NEITHER)
        read_pair(scan, part, colon);
    if (!name_is_sensitive(name))
        return colon;
    const char *end = read_value(scan, skip(scan, colon + 1, " \t\r\n"), name);

    return end ? end : colon;
}

static bool begins_with(const struct scan *scan, const char *at, const char *word)
{
    return (size_t)(scan->end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

/* $.name: expected one of "a", "b", got 1 (...), as a value that does not fit a schema is described. */
static const char *read_violation(struct scan *scan, const char *colon)
{
    struct bytes path = name_before(scan, colon, "$.-_[]'\"");
    const char *at = colon + 1;

    if (!memchr(path.data, '$', path.length) || !name_is_sensitive(path))
        return colon;
    for (; at < scan->end && !is_in(*at, "(:=<\r\n"); at++) {
        bool is_whole = begins_with(scan, at, " expected ") || begins_with(scan, at, " got ");

        if (is_whole)
            at = skip_to(scan, at + 1, " ") + 1;
        if (!is_whole && !is_at(scan, at, "\"{["))
            continue;
        const char *end = read_value(scan, at, path);

        if (end)
            at = end;
        else if (scan->walked > at)
            at = scan->walked - 1;
        if (at == scan->end)
            break;
    }
    return at - 1;
}

static struct bytes without_scheme(struct bytes value, bool takes_any)
{
    const char *space = memchr(value.data, ' ', value.length);

    if (!space || space - value.data > LONGEST_SCHEME)
        return value;
    struct bytes scheme = between(value.data, space);
    bool is_usual = is_word(scheme, "bearer") || is_word(scheme, "basic");

    if (is_usual || (takes_any && !memchr(scheme.data, '=', scheme.length)))
        return between(space + 1, value.data + value.length);
    return value;
}

/* Name: value, as a header in a command or a field in a log. In prose, only a random word is taken. */
static const char *read_labelled(struct scan *scan, const char *colon)
{
    if (!is_at(scan, colon + 1, " "))
        return colon;
    struct bytes name = name_before(scan, colon, "-_");

    if (!name_is_sensitive(name))
        return colon;
    const char *at = skip(scan, colon + 1, " ");

    if (is_at(scan, at, "\"'"))
        return report(scan, (struct named_value){name, scalar_at(scan, at), '\\', false});
    size_t ahead = (size_t)(scan->end - at) < LONGEST_SCHEME ? (size_t)(scan->end - at) : LONGEST_SCHEME;

    at = without_scheme((struct bytes){at, ahead}, false).data;
    if (is_after(scan, name, "'"))
        return report(scan, (struct named_value){name, between(at, skip_to(scan, at, "'\r\n")), '\0', false});
    struct bytes word = between(at, skip_to(scan, at, " \t\r\n\"',;<>\\"));

    if (secret_looks_random(word))
        report(scan, (struct named_value){name, word, '\0', false});
    return colon;
}

/* ://user:password@host. A user with no password may be a token. */
static void read_user(const struct scan *scan, const char *user)
{
    const char *end = memrchr(user, '@', (size_t)(skip_to(scan, user, "/?#\" \t\r\n") - user));
    const char *colon = end ? memchr(user, ':', (size_t)(end - user)) : NULL;

    if (colon && colon + 1 < end)
        report(scan, (struct named_value){between(user, colon), between(colon + 1, end), '%', false});
    else if (end)
        report(scan,
               (struct named_value){between(user, user), between(user, colon ? colon : end), '%', true});
}

static const char *read_colon(struct scan *scan, const char *colon)
{
    const char *before = colon;

    if (is_at(scan, colon + 1, "/") && is_at(scan, colon + 2, "/")) {
        read_user(scan, colon + 3);
        return colon;
    }
    while (before > scan->start && isspace((unsigned char)before[-1]))
        before--;
    if (before > scan->start && is_in(before[-1], "\"'"))
        return read_member(scan, before - 1, colon);
    if (begins_with(scan, colon, ": expected "))
        return read_violation(scan, colon);
    return read_labelled(scan, colon);
}

/* An apostrophe may be part of a value, or close a quoted word. */
static struct bytes field_at(const struct scan *scan, const char *start)
{
    const char *end = skip_to(scan, start, "&#\"<>\\ \t\r\n");

    while (end > start && is_in(end[-1], "';,"))
        end--;
    return between(start, end);
}

/* form-data; name="field", then an empty line and the value. */
static const char *read_part(const struct scan *scan, const char *quote)
{
    size_t left = (size_t)(scan->end - quote);
    const char *gap = memmem(quote, left < LONGEST_PART_HEAD ? left : LONGEST_PART_HEAD, "\r\n\r\n", 4);

    if (!gap)
        return quote;
    struct bytes name = between(quote + 1, closing_quote(&(struct scan){.end = gap}, quote));

    if (!name_is_sensitive(name))
        return quote;
    const char *value = gap + 4, *end = memmem(value, (size_t)(scan->end - value), "\r\n--", 4);

    return report(scan, (struct named_value){name, between(value, end ? end : scan->end), '\0', false});
}

/* name=value */
static const char *read_field(const struct scan *scan, const char *equals)
{
    struct bytes name = name_before(scan, equals, "-_.[]%");
    const char *at = equals + 1;

    if (bytes_equal(name, bytes_of("name")) && is_at(scan, at, "\""))
        return read_part(scan, at);
    if (is_at(scan, at, "=") || !name_is_sensitive(name))
        return equals;
    /* After an empty parameter, a quote closes the string that the URL is in. */
    if (is_at(scan, at, "\"'") && !is_after(scan, name, "?&") && !is_at(scan, at + 1, ",}] "))
        return report(scan, (struct named_value){name, scalar_at(scan, at), '\\', false});
    return report(scan, (struct named_value){name, field_at(scan, at), '%', false});
}

/* <name>value< */
static void read_element(const struct scan *scan, const char *bracket)
{
    struct bytes name = name_before(scan, bracket, "-_.:");

    if (!is_after(scan, name, "<") || !name_is_sensitive(name))
        return;
    const char *at = skip(scan, bracket + 1, " \t\r\n"), *end = skip_to(scan, at, "<");

    if (end < scan->end)
        report(scan, (struct named_value){name, between(at, end), '\0', false});
}

/* <input name="name" value="value"> and <meta name="name" content="value">, in any order. It ends at the
 * next <, so that no text is read twice. */
static void read_tag(const struct scan *scan, const char *bracket)
{
    const char *at = skip_to(scan, bracket + 1, "<> \t\r\n");
    struct bytes name = {0}, value = {0};

    if (!is_word(between(bracket + 1, at), "input") && !is_word(between(bracket + 1, at), "meta"))
        return;
    while (is_at(scan, at = skip_to(scan, at, "=<>"), "=")) {
        struct bytes attribute = name_before(scan, at++, "-"), text;

        if (is_at(scan, at, "\"'"))
            text = between(at + 1, skip_to(scan, at + 1, *at == '"' ? "<\"" : "<'"));
        else
            text = between(at, skip_to(scan, at, "<> \t\r\n"));
        at = text.data + text.length;
        if (is_word(attribute, "name"))
            name = text;
        if (is_word(attribute, "value") || is_word(attribute, "content"))
            value = text;
    }
    if (value.length > 0 && name_is_sensitive(name))
        report(scan, (struct named_value){name, value, '\0', false});
}

/* --name value */
static void read_option(const struct scan *scan, const char *dashes)
{
    if (dashes == scan->start || dashes[-1] != ' ' || !is_at(scan, dashes + 1, "-"))
        return;
    struct bytes name = between(dashes, skip_to(scan, dashes, " ="));
    const char *at = name.data + name.length;

    if (!is_at(scan, at, " ") || is_at(scan, at + 1, "-") || !name_is_sensitive(name))
        return;
    at++;
    struct bytes word =
        is_at(scan, at, "'") ? between(at + 1, skip_to(scan, at + 1, "'")) : field_at(scan, at);

    report(scan, (struct named_value){name, word, '\0', false});
}

static const char *next_mark(const struct scan *scan, const char *at)
{
    static const bool is_mark[256] = {[':'] = true, ['='] = true, ['>'] = true, ['<'] = true, ['-'] = true};

    while (at < scan->end && !is_mark[(unsigned char)*at])
        at++;
    return at;
}

void named_values_find(struct bytes text, named_visitor *visit, void *context)
{
    struct scan scan = scan_of(text, visit, context);

    for (const char *at = next_mark(&scan, scan.start); at < scan.end; at = next_mark(&scan, at)) {
        if (*at == ':')
            at = read_colon(&scan, at);
        else if (*at == '=')
            at = read_field(&scan, at);
        else if (*at == '>')
            read_element(&scan, at);
        else if (*at == '<')
            read_tag(&scan, at);
        else if (*at == '-')
            read_option(&scan, at);
        if (at < scan.end)
            at++;
    }
}

void named_values_in(struct bytes text, struct bytes name, named_visitor *visit, void *context)
{
    struct scan scan = scan_of(text, visit, context);

    if (is_at(&scan, scan.start, "{[")) {
        walk_container(&scan, scan.start, name);
    } else if (scalar_at(&scan, scan.start).length == text.length) {
        report(&scan, (struct named_value){name, text, '\0', false});
    } else {
        for (const char *at = skip_to(&scan, scan.start, "\""); at < scan.end;) {
            at = report(&scan, (struct named_value){name, scalar_at(&scan, at), '\\', false});
            at = skip_to(&scan, at + (at < scan.end), "\"");
        }
    }
}

struct bytes named_in_header(const char *name, struct bytes value)
{
    const struct scan scan = scan_of(value, NULL, NULL);

    if (!name_is_sensitive(bytes_of(name)) || bytes_equal(value, bytes_of("true")))
        return (struct bytes){value.data, 0};
    if (strcasecmp(name, "Set-Cookie") != 0)
        return without_scheme(value, strcasestr(name, "Authorization") != NULL);
    const char *equals = skip_to(&scan, value.data, "=;");
    const char *start = is_at(&scan, equals, "=") ? equals + 1 : value.data;

    return between(start, skip_to(&scan, start, ";"));
}

struct bytes named_without_scheme(struct bytes value)
{
    return without_scheme(value, false);
}

size_t named_piece_length(struct bytes text)
{
    const struct scan scan = scan_of(text, NULL, NULL);

    for (const char *at = scan.start; (at = skip_to(&scan, at, "=")) < scan.end; at++)
        if (begins_with(&scan, at, "=%22") || begins_with(&scan, at, "=%27"))
            return (size_t)(skip_to(&scan, at, "&") - scan.start);
    return text.length;
}
