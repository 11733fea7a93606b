/* A draft's request on the wire, as a run would send it. */
#include "parts.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"
#include "kontrak/base/random.h"
#include "kontrak/data/form.h"
#include "kontrak/data/json.h"
#include "kontrak/data/template.h"
#include "kontrak/io/task.h"
#include "kontrak/model/multipart.h"
#include "kontrak/model/signing.h"
#include "kontrak/secrets/learn.h"

#include <string.h>

enum { MAX_QUOTE = 200, KEY_DIGITS = 16 };

static int resolve_uuid(const struct value **out, struct arena *arena, const struct template_part *part,
                        void *context, struct error *err)
{
    (void)context, (void)err;
    *out = part->is_call ? value_string(arena, random_uuid(arena)) : NULL;
    return 0;
}

static struct scope scope_of(const struct trial *trial, const struct outgoing *outgoing)
{
    struct arena *arena = trial->arena;
    struct value *variables = trial->curl->vars ? value_clone(arena, trial->curl->vars) : value_map(arena);
    const char *key = random_uuid(arena);

    if (value_get(trial->curl->idempotency, "format"))
        key = random_from(arena, "123456789", KEY_DIGITS);
    if (value_is_true(value_get(trial->curl->idempotency, "quoted")))
        key = arena_printf(arena, "\"%s\"", key);
    value_set(arena, variables, "key", value_string(arena, key));
    /* Nothing listens during a trial. */
    value_set(arena, variables, "callback_url", value_string(arena, "https://example.invalid/callback"));
    if (outgoing->ref)
        value_set(arena, variables, "ref", value_string(arena, outgoing->ref));
    if (outgoing->id)
        value_set(arena, variables, "id", outgoing->id);
    return (struct scope){.variables = variables, .resolve = resolve_uuid};
}

/* As in a run, what starts a path is a path itself. */
static void escape_in_path(struct buffer *out, struct bytes text)
{
    if (out->length == 0)
        buffer_add(out, text.data, text.length);
    else
        percent_encode(out, text);
}

static int set_url(struct exchange *exchange, const struct trial *trial, const struct outgoing *outgoing,
                   const struct scope *scope, struct error *err)
{
    struct arena *arena = trial->arena;
    const struct value *written = value_get(outgoing->request, "query"),
                       *key_name = value_at(trial->curl->idempotency, "key.query"), *query;
    struct value *fields = written ? value_clone(arena, written) : value_map(arena);
    struct buffer url = buffer_new(arena);
    struct bytes path;

    exchange->is_loopback = trial->origin.is_loopback;
    exchange->url = outgoing->url;
    if (outgoing->url)
        return 0;
    if (outgoing->is_write && key_name)
        value_set(arena, fields, key_name->text, value_get(scope->variables, "key"));
    if (template_text(&path, arena, value_get(outgoing->request, "path"), scope, escape_in_path, err) < 0 ||
        template_fill(&query, arena, fields, scope, err) < 0)
        return -1;
    buffer_printf(&url, "%s%s", trial->base_url, path.data);
    if (query->count > 0) {
        struct buffer text = buffer_new(arena);

        form_write(&text, query, false);
        buffer_printf(&url, "%c%s", strchr(path.data, '?') ? '&' : '?', text.data);
    }
    exchange->url = url.data;
    return 0;
}

static int set_body(struct exchange *exchange, const struct outgoing *outgoing, const struct scope *scope,
                    struct error *err)
{
    const struct value *json = value_get(outgoing->request, "json"),
                       *form = value_get(outgoing->request, "form"),
                       *exact = value_get(outgoing->request, "body"),
                       *parts = value_get(outgoing->request, "multipart"), *filled;
    struct buffer text = buffer_new(exchange->arena);

    exchange->has_body = json || form || exact || parts;
    if (parts) {
        if (template_fill(&filled, exchange->arena, parts, scope, err) < 0)
            return -1;
        return multipart_write(exchange, filled, filled, false, err);
    }
    if (exact)
        return template_text(&exchange->request.body, exchange->arena, exact, scope, NULL, err);
    if (!exchange->has_body)
        return 0;
    if (template_fill(&filled, exchange->arena, json ? json : form, scope, err) < 0)
        return -1;
    if (json)
        json_write(&text, filled, JSON_STYLE_COMPACT);
    else
        form_write(&text, filled, false);
    if (outgoing->is_broken)
        text.data[--text.length] = '\0';
    exchange->request.body = buffer_bytes(&text);
    message_set_header(exchange->arena, &exchange->request, "Content-Type",
                       json ? "application/json" : "application/x-www-form-urlencoded");
    return 0;
}

static int add_headers(struct exchange *exchange, const struct value *headers, const struct scope *scope,
                       struct error *err)
{
    FOR_MEMBERS (header, headers) {
        struct bytes text;

        if (template_text(&text, exchange->arena, header->value, scope, NULL, err) < 0)
            return -1;
        if (text.length > 0 && !text_is_one_line(text))
            return error_set(err, "the header %s would have a line break or a control character",
                             header->key->text);
        message_set_header(exchange->arena, &exchange->request, header->key->text, text.data);
    }
    return 0;
}

static int add_credentials(struct exchange *exchange, const struct value *written, const struct scope *scope,
                           struct error *err)
{
    struct arena *arena = exchange->arena;
    struct value *headers = value_map(arena);
    const struct value *auth;

    if (!written)
        return 0;
    if (template_fill(&auth, arena, written, scope, err) < 0)
        return -1;
    const char *token = value_text(value_get(auth, "bearer")),
               *user = value_text(value_at(auth, "basic.user"));

    if (token)
        value_set(arena, headers, "Authorization",
                  value_string(arena, arena_printf(arena, "Bearer %s", token)));
    if (user) {
        const char *pair = arena_printf(arena, "%s:%s", user, value_text(value_at(auth, "basic.password")));

        value_set(arena, headers, "Authorization",
                  value_string(arena, arena_printf(arena, "Basic %s", base64_encode(arena, bytes_of(pair)))));
    }
    return add_headers(exchange, headers->count > 0 ? headers : value_get(auth, "header"), scope, err);
}

/* Comes last, since it covers the rest. */
static int sign(struct exchange *exchange, const struct value *written, const struct scope *scope,
                struct error *err)
{
    const struct value *section;

    if (!value_get(written, "aws_sigv4"))
        return 0;
    if (template_fill(&section, exchange->arena, value_get(written, "aws_sigv4"), scope, err) < 0)
        return -1;
    FOR_MEMBERS (member, section)
        if (!text_is_one_line(value_bytes(member->value)))
            return error_set(err, "the %s for AWS must be one line of text", member->key->text);
    exchange_sign_for_aws(exchange, section, clock_unix());
    return 0;
}

static struct exchange *kept_exchange(const struct trial *trial)
{
    struct exchange *exchange = exchange_new(ROLE_REQUEST);

    exchange_hold(exchange, trial->arena);
    exchange_release(exchange);
    return exchange;
}

int trial_compose(struct exchange **out, const struct trial *trial, const struct outgoing *outgoing,
                  struct error *err)
{
    struct exchange *exchange = *out = kept_exchange(trial);
    struct scope scope = scope_of(trial, outgoing);
    const struct value *auth = outgoing->is_anonymous ? NULL : trial->curl->auth;
    const char *key_name = value_text(value_at(trial->curl->idempotency, "key.header"));

    message_set_header(exchange->arena, &exchange->request, "Accept", "*/*");
    if (set_url(exchange, trial, outgoing, &scope, err) < 0 ||
        set_body(exchange, outgoing, &scope, err) < 0 ||
        add_headers(exchange, trial->curl->headers, &scope, err) < 0 ||
        add_headers(exchange, value_get(outgoing->request, "headers"), &scope, err) < 0 ||
        add_credentials(exchange, auth, &scope, err) < 0)
        return -1;
    if (outgoing->is_write && key_name)
        message_set_header(exchange->arena, &exchange->request, key_name,
                           value_text(value_get(scope.variables, "key")));
    exchange->method = value_text(value_get(outgoing->request, "method"));
    if (!exchange->method)
        exchange->method = exchange->has_body ? "POST" : "GET";
    if (sign(exchange, auth, &scope, err) < 0)
        return -1;
    for (size_t i = 0; i < exchange->request.header_count; i++)
        secrets_learn_header(trial->curl->secrets, exchange->request.headers[i].name,
                             exchange->request.headers[i].value);
    return 0;
}

struct exchange *trial_send(struct trial *trial, const struct outgoing *outgoing)
{
    struct exchange *exchange;
    struct error unused;
    bool may_go = !task_is_interrupted() && (outgoing->is_write || trial->reads++ < MAX_READS);

    if (trial_compose(&exchange, trial, outgoing, &unused) == 0 && may_go)
        http_send(trial->client, exchange);
    if (!outgoing->is_write && (exchange->status == 0 || exchange->status == 429 || exchange->status >= 500))
        trial->missed_a_read = true;
    if (exchange->status > 0)
        secrets_learn_text(trial->curl->secrets, exchange->response.body);
    return exchange;
}

bool is_success(const struct exchange *exchange)
{
    return exchange && exchange->status / 100 == 2;
}

const char *trial_quote(const struct trial *trial, struct bytes text)
{
    return text_on_one_line(trial->arena, secrets_redact(trial->arena, trial->curl->secrets, text),
                            MAX_QUOTE);
}
