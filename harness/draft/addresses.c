/* A test system may really call, mail or text what a request names, so no address of a document's is copied.
 */
#include "parts.h"

#include "kontrak/data/regex.h"
#include "sample.h"

#include <arpa/inet.h>
#include <string.h>

enum pattern { HOST_IN_TEXT, HOST_ALONE, PHONE_IN_TEXT, PHONE_ALONE, PATTERN_COUNT };

static const char *const patterns[PATTERN_COUNT] = {
    /* That of a URL, of a URL inside another, of an e-mail address, or a bare one that is plainly a host. */
    [HOST_IN_TEXT] = "(?i)(?:(?<=://)|(?<=^//))[^\\s\"'<>/?#\\\\,;)]+"
                     "|(?<=%3A%2F%2F)[\\w.-]+"
                     "|(?:(?<=[^\\s/]@)|(?<=%40))(?:[\\p{L}\\d-]+\\.)+\\p{L}[\\p{L}\\d-]+"
                     "|(?<![\\w.%-])(?:www(?:\\.[a-z\\d-]+){2,}|(?:[a-z\\d-]+\\.)+"
                     "(?:com|net|org|edu|gov|io|dev|cloud|biz|co|eu|uk|de|fr|nl|br|au|jp|cn|ru|internal))"
                     "(?![\\w@-]|\\.\\w)",
    /* In a field that is named as one. */
    [HOST_ALONE] = "(?i)(?:^(?:\\*\\.)?|@)\\K(?:(?:[\\p{L}\\d_-]+\\.)+[\\p{L}\\d-]+|localhost)(?=$|[:/?])",
    [PHONE_IN_TEXT] = "(?<![\\w+/=])\\+\\d(?:[ ().-]{0,2}\\d){6,14}(?![\\w/=])"
                      "|(?<![\\w-])(?:\\(\\d{3}\\) ?|\\d{3}-)\\d{3}-\\d{4}(?![\\w-])"
                      "|\\b(?:tel|sms|whatsapp):\\K\\d(?:[().-]?\\d){4,}",
    [PHONE_ALONE] = "^(?!\\d{4}-\\d\\d-\\d\\d$)[+(]*\\d(?:[ ()./-]{0,3}\\d){6,14}$",
};

static const char callback_words[] =
    "callback callbacks webhook webhooks hook hooks notification notifications notify ipn postback pingback";
static const char url_words[] = "url urls uri uris endpoint endpoints";
static const char host_words[] =
    "host hosts hostname hostnames domain domains fqdn server servers website site "
    "origin origins link href email emails ip ips addr address addresses";
static const char phone_words[] =
    "phone phones phonenumber telephone tel mobile cell cellphone msisdn fax sms whatsapp e164";

struct replacer {
    struct draft *draft;
    const struct endpoint *endpoint;
    struct value *stand_ins;
};

/* A value's place. The items of a list have the list's name. */
struct position {
    const char *name, *parent;
    struct facets facets;
};

static bool find(struct draft *draft, enum pattern pattern, struct bytes text, struct bytes *found)
{
    struct error unused;

    if (!draft->address_patterns) {
        draft->address_patterns = ARENA_ARRAY(draft->arena, const struct regex *, PATTERN_COUNT);
        for (size_t i = 0; i < PATTERN_COUNT; i++)
            regex_compile(&draft->address_patterns[i], draft->arena, bytes_of(patterns[i]), &unused);
    }
    enum regex_result result = regex_search(draft->address_patterns[pattern], text, found);

    /* What could not be searched is replaced whole. */
    if (result == REGEX_GAVE_UP && found)
        *found = text;
    return result != REGEX_NO_MATCH;
}

/* The pieces of the text between the matches. */
static const struct value *split(struct draft *draft, enum pattern pattern, struct bytes text)
{
    struct value *pieces = value_list(draft->arena);

    for (struct bytes found; text.length > 0 && find(draft, pattern, text, &found);) {
        size_t start = (size_t)(found.data - text.data);

        value_append(draft->arena, pieces, value_from_bytes(draft->arena, (struct bytes){text.data, start}));
        text = (struct bytes){found.data + found.length, text.length - start - found.length};
    }
    value_append(draft->arena, pieces, value_from_bytes(draft->arena, text));
    return pieces;
}

static const struct value *replace_hosts(struct draft *draft, enum pattern pattern, const struct value *text)
{
    const struct value *pieces = split(draft, pattern, value_bytes(text));
    struct buffer joined = buffer_new(draft->arena);

    for (size_t i = 0; i < pieces->count; i++) {
        if (i > 0)
            buffer_add_string(&joined, SAMPLE_HOST);
        buffer_add(&joined, pieces->items[i]->text, pieces->items[i]->count);
    }
    return value_from_bytes(draft->arena, buffer_bytes(&joined));
}

static const char *keyword_text(const struct position *at, const char *keyword)
{
    return value_text(facets_keyword(&at->facets, keyword));
}

static bool is_named(const struct position *at, const char *words)
{
    return words_meet(at->facets.arena, words, at->name) ||
           words_meet(at->facets.arena, words, keyword_text(at, "format"));
}

/* Whether the endpoint's `callbacks` go to this field, as in {$request.body#/target}. */
static bool is_declared_callback(const struct replacer *replacer, const char *name)
{
    const char *ending = arena_printf(replacer->draft->arena, "%s}", name);

    FOR_MEMBERS (callback, value_get(replacer->endpoint->node.value, "callbacks"))
        FOR_MEMBERS (expression, callback->value)
            if (*name && strstr(expression->key->text, ending))
                return true;
    return false;
}

static bool is_callback(const struct replacer *replacer, const struct position *at, const char *text)
{
    struct arena *arena = at->facets.arena;
    const char *last = words_last(arena, at->name), *description = keyword_text(at, "description");
    bool is_url = strncasecmp(text, "http://", strlen("http://")) == 0 ||
                  strncasecmp(text, "https://", strlen("https://")) == 0;

    if (!is_url && !(words_have(url_words, last) && *text && !strstr(text, "://")))
        return false;
    if (words_meet(arena, callback_words, at->name) || text_mentions(at->name, "callback") ||
        text_mentions(at->name, "webhook") || is_declared_callback(replacer, at->name))
        return true;
    /* Those are for a browser. */
    if (words_meet(arena, "return redirect cancel success image icon logo", at->name))
        return false;
    return words_meet(arena, callback_words, at->parent) || words_meet(arena, callback_words, text) ||
           words_meet(arena, callback_words, replacer->endpoint->noun) ||
           strcmp(replacer->endpoint->noun, "endpoint") == 0 || text_mentions(description, "webhook") ||
           text_mentions(description, "callback") || text_mentions(description, "notif");
}

static bool is_phone(struct draft *draft, const struct position *at, const struct value *value)
{
    struct arena *arena = draft->arena;
    const char *last = words_last(arena, at->name);
    bool is_named_so = is_named(at, phone_words) || words_meet(arena, phone_words, at->parent);
    bool is_party = words_have("to from recipient recipients contact caller callee", last);
    bool is_described_so = text_mentions(keyword_text(at, "description"), "phone number");

    if (words_have("id sid code pin at time", last))
        return false;
    if (find(draft, PHONE_ALONE, value_bytes(value), NULL))
        return is_named_so || is_party || is_described_so;
    if (value_is_text(value, SAMPLE_TEXT) && is_party && is_described_so)
        return true;
    if (value->type != VALUE_STRING ||
        !(strpbrk(value->text, "0123456789") || value_is_text(value, SAMPLE_TEXT)))
        return false;
    return words_have(phone_words, last) || text_mentions(keyword_text(at, "format"), "phone") ||
           (is_named_so && words_have("number numbers", last));
}

static const char *phone_variable(struct draft *draft, const struct position *at)
{
    const char *name = words_upper(draft->arena, at->name), *variable = "API_PHONE";

    if (*name && !words_have("PHONE PHONE_NUMBER NUMBER", name))
        variable = arena_printf(draft->arena, "API_PHONE_%s", name);
    return draft_env(draft, variable,
                     arena_printf(draft->arena, "a phone number of your own, for %s", at->name));
}

static const struct value *replace_phones(const struct replacer *replacer, const struct position *at,
                                          const struct value *value)
{
    struct draft *draft = replacer->draft;
    struct buffer joined = buffer_new(draft->arena);

    if (is_phone(draft, at, value)) {
        buffer_add_string(&joined, phone_variable(draft, at));
    } else {
        const struct value *pieces = split(draft, PHONE_IN_TEXT, value_bytes(value));

        if (pieces->count == 1 || words_meet(draft->arena, "amount price total", at->name))
            return value;
        for (size_t i = 0; i < pieces->count; i++) {
            if (i > 0)
                buffer_add_string(&joined, phone_variable(draft, at));
            buffer_add_string(&joined, template_literal(draft->arena, pieces->items[i]->text));
        }
    }
    value_set(draft->arena, replacer->stand_ins, joined.data, value_string(draft->arena, value->text));
    return template_of(draft->arena, "%s", joined.data);
}

/* An IP address becomes one of those that are kept for documentation, unless a name will do. */
static const struct value *replace_ip(const struct position *at, const char *text)
{
    struct arena *arena = at->facets.arena;
    const struct value *host = value_string(arena, SAMPLE_HOST);
    struct in6_addr unused;
    bool is_v6 = inet_pton(AF_INET6, text, &unused) == 1;

    if ((!is_v6 && inet_pton(AF_INET, text, &unused) != 1) || words_meet(arena, "version", at->name))
        return NULL;
    if (is_named(at, "host hostname server") && sample_suits(&at->facets, host))
        return host;
    return value_string(arena, is_v6 ? "2001:db8::1" : "192.0.2.1");
}

static const struct value *replace_in_scalar(const struct replacer *replacer, const struct position *at,
                                             const struct value *value)
{
    if (value->type == VALUE_NUMBER)
        return replace_phones(replacer, at, value);
    if (value->type != VALUE_STRING || value->is_template)
        return value;
    if (is_callback(replacer, at, value->text))
        return template_of(at->facets.arena, "${callback_url}");
    const struct value *ip = replace_ip(at, value->text);

    if (ip)
        return ip;
    if ((is_named(at, host_words) || is_named(at, url_words)) &&
        !words_meet(at->facets.arena, "version", at->name))
        value = replace_hosts(replacer->draft, HOST_ALONE, value);
    return replace_phones(replacer, at, replace_hosts(replacer->draft, HOST_IN_TEXT, value));
}

static const struct value *replace(const struct replacer *replacer, const struct position *at,
                                   const struct value *value)
{
    struct arena *arena = at->facets.arena;

    if (value_is_scalar(value))
        return replace_in_scalar(replacer, at, value);
    struct value *changed = value->type == VALUE_LIST ? value_list(arena) : value_map(arena);

    FOR_ITEMS (item, value) {
        struct position inner = {at->name, at->parent, facets_of_item(&at->facets, changed->count)};

        value_append(arena, changed, replace(replacer, &inner, item));
    }
    FOR_MEMBERS (member, value) {
        struct position inner = {member->key->text, at->name,
                                 facets_of_member(&at->facets, value_bytes(member->key))};
        const struct value *key = member->key, *safe = replace(replacer, &inner, member->value);

        /* A schema that insists on a real address is better left without one. */
        if (value_is_scalar(safe) && !safe->is_template && !value_equal(safe, member->value) &&
            !sample_suits(&inner.facets, safe) && !value_has_text(facets_names(&at->facets, "required"), key))
            continue;
        if (strstr(key->text, "://") || strchr(key->text, '@'))
            key = replace_hosts(replacer->draft, HOST_IN_TEXT, key);
        if (!value_get_bytes(changed, value_bytes(key)))
            value_add(arena, changed, key, safe);
    }
    return changed;
}

void addresses_replace_in_body(struct draft *draft, const struct endpoint *endpoint, struct body *body)
{
    struct replacer replacer = {draft, endpoint, body->environment_stand_ins};

    if (!body->value)
        return;
    value_set(draft->arena, body->stand_ins, "callback_url",
              value_string(draft->arena, "http://127.0.0.1:49152/a1B2c3D4e5F6g7H8i9J0k1L2"));
    body->value = replace(&replacer, &(struct position){"", "", body_facets(body)}, body->value);
}

const struct value *addresses_replace_in_parameter(struct draft *draft, const struct endpoint *endpoint,
                                                   struct node parameter, const struct value *value)
{
    struct replacer replacer = {draft, endpoint, value_map(draft->arena)};
    struct position at = {node_text(parameter, "name"), "", facets_of_parameter(&draft->api, parameter)};

    return replace(&replacer, &at, value);
}
