#include "kontrak/client/request.h"

#include "kontrak/base/encoding.h"
#include "kontrak/client/identity.h"
#include "kontrak/data/form.h"
#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/model/idempotency.h"
#include "kontrak/model/multipart.h"
#include "kontrak/model/payload.h"

#include <string.h>

struct draft {
    struct exchange *exchange;
    struct arena *arena;
    const struct run *run;
    const struct outgoing *outgoing;
    struct scope scope;
    const struct value *key_location, *key; /* as the key is spelled on the wire */
    struct error *err;
};

enum encoding encoding_named(const char *name)
{
    static const char *const names[] = {"plain", "reordered", "spaced", "odd", "broken"};

    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return (enum encoding)i;
    return ENCODING_PLAIN;
}

static const struct value *reordered(struct arena *arena, const struct value *tree)
{
    struct value *copy = value_clone(arena, tree);

    for (size_t i = 0; tree->type == VALUE_LIST && i < tree->count; i++)
        copy->items[i] = reordered(arena, tree->items[i]);
    for (size_t i = 0; tree->type == VALUE_MAP && i < tree->count; i++)
        copy->members[tree->count - 1 - i] =
            (struct member){tree->members[i].key, reordered(arena, tree->members[i].value)};
    return copy;
}

static enum json_style style_of(enum encoding encoding)
{
    if (encoding == ENCODING_ODD)
        return JSON_STYLE_ODD;
    return encoding == ENCODING_SPACED ? JSON_STYLE_SPACED : JSON_STYLE_COMPACT;
}

struct bytes request_encode(struct arena *arena, const struct value *body, bool is_form,
                            enum encoding encoding)
{
    struct buffer text = buffer_new(arena);

    if (encoding == ENCODING_REORDERED)
        body = reordered(arena, body);
    if (is_form)
        form_write(&text, body, encoding == ENCODING_ODD);
    else
        json_write(&text, body, style_of(encoding));
    /* An empty form has no last byte to spoil. */
    if (encoding == ENCODING_BROKEN && text.length > 0)
        text.data[text.length - 1] = ',';
    return buffer_bytes(&text);
}

/* What starts an address is an address itself, and what follows its scheme is a host. */
static void escape_in_address(struct buffer *out, struct bytes text)
{
    const char *scheme_end = *out->data == '/' ? NULL : strstr(out->data, "://");
    bool is_host = scheme_end && !strpbrk(scheme_end + 3, "/?") && !strpbrk(text.data, "/?#@\\");

    if (out->length == 0 || is_host)
        buffer_add(out, text.data, text.length);
    else
        percent_encode(out, text);
}

int request_address(const char **out, struct arena *arena, const struct value *address,
                    const struct scope *scope, struct error *err)
{
    struct buffer sendable = buffer_new(arena);
    struct bytes text;

    if (template_text(&text, arena, address, scope, escape_in_address, err) < 0)
        return -1;
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)text.data[i] <= ' ' || (unsigned char)text.data[i] >= 0x7f)
            percent_encode(&sendable, (struct bytes){&text.data[i], 1});
        else
            buffer_add_char(&sendable, text.data[i]);
    }
    *out = sendable.data;
    return 0;
}

static void add_parameter(struct buffer *url, const struct value *name, const struct value *value)
{
    struct value *field = value_map(url->arena);

    FOR_ITEMS (item, value)
        add_parameter(url, name, item);
    if (value->type == VALUE_LIST)
        return;
    buffer_add_char(url, strchr(url->data, '?') ? '&' : '?');
    value_add(url->arena, field, name, value);
    form_write(url, field, false);
}

static int add_query(struct buffer *url, struct draft *draft)
{
    const struct value *query = value_get(draft->outgoing->request, "query");
    const struct value *key_name = value_get(draft->key_location, "query");

    if (query && template_fill(&query, draft->arena, query, &draft->scope, draft->err) < 0)
        return -1;
    FOR_MEMBERS (parameter, query) {
        const struct value *other = value_get(draft->outgoing->query_edits, parameter->key->text);

        if (!value_has_text(key_name, parameter->key))
            add_parameter(url, parameter->key, other ? other : parameter->value);
    }
    if (key_name && draft->key)
        add_parameter(url, key_name, draft->key);
    return 0;
}

/* What is under base_url is under each replica too. */
static void go_to_replica(struct draft *draft)
{
    const struct run *run = draft->run;
    struct exchange *exchange = draft->exchange;
    size_t length = run->base_url ? strlen(run->base_url) : 0;
    struct origin origin;

    if (draft->outgoing->replica == 0 || length == 0 || strncmp(exchange->url, run->base_url, length) != 0 ||
        !strchr("/?", exchange->url[length]))
        return;
    exchange->replica = draft->outgoing->replica;
    exchange->url = arena_printf(draft->arena, "%s%s", run->replicas[draft->outgoing->replica - 1],
                                 exchange->url + length);
    exchange->is_loopback = url_origin(&origin, draft->arena, exchange->url) && origin.is_loopback;
}

static int set_url(struct draft *draft)
{
    const struct value *path = value_get(draft->outgoing->request, "path");
    const struct value *written = path ? path : value_get(draft->outgoing->request, "url");
    struct origin origin = draft->run->origin;
    struct buffer url = buffer_new(draft->arena);
    const char *address;

    if (request_address(&address, draft->arena, written, &draft->scope, draft->err) < 0)
        return -1;
    if (path ? !origin.text : !url_origin(&origin, draft->arena, address))
        return error_at(draft->err, written->place, "\"%s\" is not an http or https URL", address);
    if (path) {
        buffer_add_string(&url, draft->run->base_url);
        buffer_add_string(&url, *address == '/' ? "" : "/");
    }
    buffer_add_string(&url, address);
    if (add_query(&url, draft) < 0)
        return -1;
    draft->exchange->url = url.data;
    draft->exchange->is_loopback = origin.is_loopback;
    go_to_replica(draft);
    draft->exchange->is_at_base_url =
        draft->run->origin.text && strcmp(origin.text, draft->run->origin.text) == 0;
    return 0;
}

static int edit(const struct value **body, struct draft *draft, const struct value *where,
                const struct value *replacement)
{
    const struct jsonpath *path;
    const struct value *edited;

    if (jsonpath_parse(&path, draft->arena, value_bytes(where), draft->err) < 0)
        return -1;
    if ((edited = jsonpath_edit(draft->arena, path, *body, replacement)))
        *body = edited;
    else if (replacement)
        return error_at(draft->err, where->place, "%s is nowhere in the request's body", where->text);
    return 0;
}

static int apply_edits(const struct value **body, struct draft *draft)
{
    const struct value *edits = draft->outgoing->edits;

    if (value_is(draft->key_location, VALUE_STRING) && edit(body, draft, draft->key_location, draft->key) < 0)
        return -1;
    const struct value *before = *body;

    FOR_MEMBERS (change, edits)
        if (edit(body, draft, change->key, change->value) < 0)
            return -1;
    FOR_ITEMS (removal, draft->outgoing->removals)
        if (edit(body, draft, removal, NULL) < 0)
            return -1;
    if (draft->outgoing->edits_must_change && value_count(edits) > 0 && value_equal(before, *body))
        return error_at(draft->err, edits->members[0].key->place, "the edit of %s changes nothing",
                        edits->members[0].key->text);
    return 0;
}

static int fill_fields(const struct value **tree, struct draft *draft)
{
    if (template_fill(tree, draft->arena, *tree, &draft->scope, draft->err) < 0)
        return -1;
    return apply_edits(tree, draft);
}

static int set_body(struct draft *draft)
{
    struct exchange *exchange = draft->exchange;
    const struct value *request = draft->outgoing->request, *form = value_get(request, "form");
    const struct value *tree = payload_fields(request), *exact = value_get(request, "body");
    const struct value *parts = value_get(request, "multipart");

    exchange->has_body = tree || exact;
    if (exact)
        return template_text(&exchange->request.body, draft->arena, exact, &draft->scope, NULL, draft->err);
    if (!tree)
        return 0;
    if (fill_fields(&tree, draft) < 0)
        return -1;
    if (parts)
        return multipart_write(exchange, parts, tree, draft->outgoing->encoding != ENCODING_PLAIN,
                               draft->err);
    exchange->request.body = request_encode(draft->arena, tree, form != NULL, draft->outgoing->encoding);
    message_add_header(draft->arena, &exchange->request, "Content-Type",
                       form ? "application/x-www-form-urlencoded" : "application/json");
    return 0;
}

static int set_headers(struct draft *draft, const struct value *headers)
{
    FOR_MEMBERS (header, headers) {
        struct bytes name, text;

        if (template_text(&name, draft->arena, header->key, &draft->scope, NULL, draft->err) < 0 ||
            template_text(&text, draft->arena, header->value, &draft->scope, NULL, draft->err) < 0)
            return -1;
        if (strcspn(text.data, "\r\n") != text.length || strcspn(name.data, "\r\n: ") != name.length)
            return error_at(draft->err, header->value->place, "a header may not hold a line break or a NUL");
        message_set_header(draft->arena, &draft->exchange->request, name.data, text.data);
    }
    return 0;
}

static void choose_key(struct draft *draft)
{
    const struct outgoing *outgoing = draft->outgoing;
    const struct value *rules = value_get(outgoing->intent->subject.section, "idempotency");

    if (!outgoing->sets_key || !operation_has_key(outgoing->intent->subject.section))
        return;
    draft->key_location = value_get(rules, "key");
    draft->key = outgoing->key;
    if (draft->exchange && draft->key && draft->key->count > 0)
        draft->exchange->key = arena_strdup(draft->arena, draft->key->text);
    if (draft->key && value_is_true(value_get(rules, "quoted")))
        draft->key = value_string(draft->arena, arena_printf(draft->arena, "\"%s\"", draft->key->text));
}

/* A request's own `as` stands, unless it is an operation's and the check made the intent another tenant's. */
static const char *own_identity(const struct outgoing *outgoing)
{
    bool is_overruled = outgoing->role <= ROLE_ACTION && outgoing->intent->tenant;

    return is_overruled ? NULL : value_text(value_get(outgoing->request, "as"));
}

static const char *sender_of(const struct outgoing *outgoing)
{
    if (outgoing->as)
        return outgoing->as;
    if (own_identity(outgoing))
        return own_identity(outgoing);
    return outgoing->role == ROLE_HOOK ? NULL : intent_identity(outgoing->intent);
}

static void begin(struct draft *draft)
{
    const struct outgoing *outgoing = draft->outgoing;

    draft->scope.parent = outgoing->scope ? outgoing->scope : &outgoing->intent->scope;
    draft->scope.variables = identity_variables(draft->run, own_identity(outgoing));
    choose_key(draft);
}

int request_fields(const struct value **out, struct case_context *context, const struct outgoing *outgoing)
{
    struct error err = {0};
    struct draft draft = {NULL, context->arena, context->run, outgoing, .err = &err};

    *out = payload_fields(outgoing->request);
    begin(&draft);
    return *out && fill_fields(out, &draft) < 0 ? finding_error(&context->finding, &err) : 0;
}

int request_compose(struct exchange *exchange, struct case_context *context, const struct outgoing *outgoing)
{
    const struct run *run = context->run;
    const char *method = value_text(value_get(outgoing->request, "method"));
    struct error err = {0};
    struct draft draft = {exchange, exchange->arena, run, outgoing, .err = &err};

    begin(&draft);
    message_add_header(draft.arena, &exchange->request, "User-Agent", "kontrak/" KONTRAK_VERSION);
    message_add_header(draft.arena, &exchange->request, "Accept", "*/*");
    if (set_url(&draft) < 0 || set_body(&draft) < 0 ||
        (exchange->is_at_base_url && set_headers(&draft, value_get(run->contract, "headers")) < 0))
        return finding_error(&context->finding, &err);
    if (exchange->is_at_base_url &&
        identity_authorize(exchange, context, sender_of(outgoing), outgoing->alteration) < 0)
        return -1;
    if (set_headers(&draft, value_get(outgoing->request, "headers")) < 0)
        return finding_error(&context->finding, &err);
    if (value_get(draft.key_location, "header"))
        message_set_header(draft.arena, &exchange->request,
                           value_text(value_get(draft.key_location, "header")), value_text(draft.key));
    if (!method)
        method = exchange->has_body ? "POST" : "GET";
    exchange->method = arena_strdup(draft.arena, method);
    return 0;
}
