#include "login.h"

#include "kontrak/client/action.h"
#include "kontrak/client/send.h"
#include "kontrak/data/regex.h"
#include "kontrak/model/payload.h"
#include "kontrak/model/response.h"
#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/names.h"

#include <string.h>

/* Hiding a shorter value everywhere, such as a user's number, would blot out ordinary text. */
enum { SHORTEST_CAPTURE = 4, SHORTEST_COOKIE = 8 };

struct origin_jar {
    const char *origin;
    struct cookie_jar *jar;
};

struct session {
    struct arena *arena;
    struct intent *intent;
    struct origin_jar *jars;
    size_t jar_count;
    struct exchange **exchanges;
    size_t exchange_count;
    bool was_refused;
};

struct login {
    struct run *run;
    const char *name;
    const struct value *section;
    const struct request_signer *signer;
    struct session session;
    struct finding failure;
    struct value *pages; /* the origin and path of each step that belongs to logging in */
    bool has_succeeded;
};

static void release(void *login)
{
    arena_free(((struct login *)login)->session.arena);
}

struct login *login_new(struct run *run, const char *name, const struct value *section,
                        const struct request_signer *signer)
{
    struct login *login = ARENA_NEW(run->arena, struct login);

    *login = (struct login){.run = run,
                            .name = name,
                            .section = section,
                            .signer = signer,
                            .session = {.arena = arena_new()},
                            .failure = finding_new(run->arena),
                            .pages = value_list(run->arena)};
    arena_defer(run->arena, release, login);
    return login;
}

static const char *origin_of(struct arena *arena, const char *url)
{
    struct origin origin;

    return url_origin(&origin, arena, url) ? origin.text : "";
}

static struct cookie_jar *jar_for(struct session *session, const char *origin)
{
    for (size_t i = 0; i < session->jar_count; i++)
        if (strcmp(session->jars[i].origin, origin) == 0)
            return session->jars[i].jar;

    struct origin_jar added = {arena_strdup(session->arena, origin), cookie_jar_new(session->arena)};

    ARENA_PUSH(session->arena, session->jars, session->jar_count, added);
    return added.jar;
}

struct cookie_jar *login_jar(struct login *login)
{
    return jar_for(&login->session, login->run->origin.text ? login->run->origin.text : "");
}

void cookies_send(struct exchange *exchange, struct cookies cookies)
{
    const char *given = message_header(exchange->arena, &exchange->request, "Cookie");
    struct buffer text = buffer_new(exchange->arena);

    for (size_t i = 0; i < cookies.count; i++)
        buffer_printf(&text, "%s%s=%s", i ? "; " : "", cookies.items[i].name, cookies.items[i].value);
    if (given)
        buffer_printf(&text, "; %s", given);
    if (cookies.count > 0)
        message_set_header(exchange->arena, &exchange->request, "Cookie", text.data);
}

void cookies_take(struct cookie_jar *jar, struct run *run, const struct exchange *exchange)
{
    if (!message_header(exchange->arena, &exchange->response, "Set-Cookie"))
        return;
    cookie_jar_take(jar, exchange);

    struct cookies cookies = cookie_jar_select(exchange->arena, jar, NULL);

    for (size_t i = 0; i < cookies.count; i++)
        secrets_learn(run->secrets, bytes_of(cookies.items[i].value));
}

static int compose(struct exchange *exchange, struct case_context *context, const struct outgoing *outgoing)
{
    struct login *login = (struct login *)outgoing->context;

    if (request_compose(exchange, context, outgoing) < 0)
        return -1;

    struct cookie_jar *jar = jar_for(&login->session, origin_of(exchange->arena, exchange->url));

    exchange->is_in_session = true;
    cookies_send(exchange, cookie_jar_select(exchange->arena, jar, exchange->url));
    if (!exchange->is_at_base_url)
        return 0;
    return request_sign(exchange, context, login->signer, outgoing->request, ALTERATION_NONE);
}

/* A token may come under any name, captured or not. */
static void hide_random_texts(struct secrets *secrets, const struct value *tree)
{
    FOR_ITEMS (item, tree)
        hide_random_texts(secrets, item);
    FOR_MEMBERS (member, tree)
        hide_random_texts(secrets, member->value);
    if (value_is(tree, VALUE_STRING))
        secrets_learn_if_random(secrets, value_bytes(tree));
}

static void hide_cookies(struct run *run, struct arena *arena, const struct cookie_jar *jar)
{
    struct cookies cookies = cookie_jar_select(arena, jar, NULL);

    for (size_t i = 0; i < cookies.count; i++)
        if (strlen(cookies.items[i].value) >= SHORTEST_COOKIE)
            secrets_add(run->secrets, bytes_of(cookies.items[i].value));
}

/* No response or log may repeat a password. What was captured is the target's to show. */
static void guard_passwords(struct login *login, const struct value *fields, struct arena *arena)
{
    FOR_ITEMS (item, fields)
        guard_passwords(login, item, arena);
    FOR_MEMBERS (field, fields) {
        const struct value *filled;
        struct error ignored;

        guard_passwords(login, field->value, arena);
        if (!name_is_sensitive(name_of_member(fields, field)) || !value_is_scalar(field->value))
            continue;
        if (template_fill(&filled, arena, field->value, &login->session.intent->tenant_scope, &ignored) < 0)
            continue;
        if (filled->type == VALUE_STRING || filled->type == VALUE_NUMBER)
            run_add_credential(login->run, value_bytes(filled));
    }
}

static int send_step(struct exchange **out, struct case_context *context, struct login *login,
                     const struct value *step)
{
    struct session *session = &login->session;
    struct outgoing outgoing = {.role = ROLE_TOKEN,
                                .label = "login",
                                .request = step,
                                .intent = session->intent,
                                .as = "nobody",
                                .compose = compose,
                                .context = login};

    guard_passwords(login, payload_fields(step), session->arena);
    if (action_try(out, context, &outgoing) < 0)
        return -1;
    hide_random_texts(login->run->secrets, exchange_json(*out));
    if (value_get(step, "command")) {
        secrets_add(login->run->secrets, (*out)->response.body);
        return 0;
    }

    struct cookie_jar *jar = jar_for(session, origin_of(session->arena, (*out)->url));

    cookie_jar_take(jar, *out);
    hide_cookies(login->run, session->arena, jar);
    exchange_hold(*out, session->arena);
    ARENA_PUSH(session->arena, session->exchanges, session->exchange_count, *out);
    return 0;
}

/* Returns a location at which the response has nothing, if there is one. */
static const struct value *take_captures(struct login *login, const struct value *step,
                                         struct exchange *exchange)
{
    const struct value *missing = NULL;

    FOR_MEMBERS (capture, value_get(step, "capture")) {
        const struct value *found = response_read(exchange, capture->value);

        if (!found && !missing)
            missing = capture->value;
        if (value_bytes(found).length >= SHORTEST_CAPTURE)
            secrets_add(login->run->secrets, value_bytes(found));
        secrets_learn_tree(login->run->secrets, found);
        intent_set(login->session.intent, capture->key->text, found);
    }
    return missing;
}

static const char *page_of(struct arena *arena, const char *url)
{
    return arena_printf(arena, "%s%s", origin_of(arena, url), url_path(arena, url));
}

/* NULL unless the response is a redirect. */
static const char *redirect_of(struct exchange *exchange)
{
    const char *location = message_header(exchange->arena, &exchange->response, "Location");

    if (exchange->status / 100 != 3 || !location)
        return NULL;
    return url_resolve(exchange->arena, exchange->url, location);
}

static bool asks_for_password(struct exchange *exchange)
{
    static const char pattern[] = "(?i)<input\\b[^<>]{0,2000}\\btype\\s*=\\s*[\"']?password";
    const struct regex *regex;
    struct error ignored;

    return regex_compile(&regex, exchange->arena, bytes_of(pattern), &ignored) == 0 &&
           regex_search(regex, exchange->response.body, NULL) == REGEX_MATCH;
}

/* A web form refuses a password by showing itself again, with a 200 or after a redirect to itself. */
static int require_form_gone(struct case_context *context, struct login *login, struct exchange *submitted)
{
    struct arena *arena = login->session.arena;
    const char *next = redirect_of(submitted);
    struct exchange *page = submitted;

    if (next && strcmp(page_of(arena, next), page_of(arena, submitted->url)) == 0) {
        struct value *step = value_map(arena);

        value_set(arena, step, "url", value_string(arena, next));
        if (send_step(&page, context, login, step) < 0)
            return -1;
    }
    login->session.was_refused = asks_for_password(page);
    if (!login->session.was_refused)
        return 0;
    finding_cite(&context->finding, page);
    return finding_unsure(&context->finding, "the response asks for a password again");
}

/* A write that works may also lead to a page after the last form, to where that form led, or to the home
 * page. */
static void note_pages(struct login *login, size_t count)
{
    struct exchange **exchanges = login->session.exchanges;
    struct arena *arena = login->session.arena;
    const char *landing = count > 0 ? redirect_of(exchanges[count - 1]) : NULL;

    for (size_t i = 0; i < count; i++) {
        const struct value *page = value_string(arena, page_of(arena, exchanges[i]->url));
        bool is_home = strcmp(url_path(arena, exchanges[i]->url), "/") == 0 && !exchanges[i]->has_body;
        bool is_landing = landing && value_is_text(page, page_of(arena, landing));

        if (!is_home && !is_landing && !value_has_text(login->pages, page))
            value_append(login->run->arena, login->pages, value_copy(login->run->arena, page));
    }
}

static int run_steps(struct case_context *context, struct login *login)
{
    struct session *session = &login->session;
    size_t number = 0, submitted = 0;

    FOR_ITEMS (step, value_get(login->section, "steps")) {
        struct exchange *exchange;

        number++;
        if (send_step(&exchange, context, login, step) < 0)
            return -1;

        const struct value *missing = take_captures(login, step, exchange);

        if (exchange->status >= 400) {
            session->was_refused = exchange->status < 500;
            finding_cite(&context->finding, exchange);
            return finding_unsure(&context->finding, "step %zu got %d", number, exchange->status);
        }
        if (missing) {
            session->was_refused = true;
            return finding_unsure(&context->finding, "the response to step %zu has no value at %s", number,
                                  location_describe(context->arena, missing));
        }
        if (exchange->has_body)
            submitted = session->exchange_count;
    }
    note_pages(login, submitted > 0 ? submitted : session->exchange_count);
    return submitted > 0 ? require_form_gone(context, login, session->exchanges[submitted - 1]) : 0;
}

static int fill_headers(const struct value **out, struct case_context *context, struct login *login)
{
    struct session *session = &login->session;
    struct value *headers = value_map(session->arena);
    struct error err = {0};

    *out = headers;
    FOR_MEMBERS (header, value_get(login->section, "headers")) {
        struct bytes text;

        if (template_text(&text, session->arena, header->value, &session->intent->scope, NULL, &err) < 0)
            return finding_error(&context->finding, &err);
        if (strcspn(text.data, "\r\n") != text.length)
            return finding_unsure(&context->finding, "the header %s would hold a line break or a NUL",
                                  header->key->text);
        value_add(session->arena, headers, header->key, value_from_bytes(session->arena, text));
    }
    return 0;
}

static void describe_failure(struct finding *finding, const struct login *login)
{
    struct finding cause = *finding;

    finding->evidence = NULL;
    finding->evidence_count = 0;
    for (size_t i = 0; i < login->session.exchange_count; i++)
        finding_cite(finding, login->session.exchanges[i]);
    for (size_t i = 0; i < cause.evidence_count; i++)
        finding_cite(finding, cause.evidence[i]);
    finding_set(finding, VERDICT_INCONCLUSIVE, "the login of %s failed: %s",
                login->name ? login->name : "auth", cause.message);
}

int login_run(const struct value **headers, struct case_context *context, struct login *login)
{
    struct session *session = &login->session;
    struct run *run = login->run;

    if (login->failure.verdict != VERDICT_PASS) {
        finding_copy(&context->finding, &login->failure);
        return -1;
    }
    arena_free(session->arena);
    *session = (struct session){.arena = arena_new()};
    session->intent = intent_new(session->arena, run, (struct subject){0}, login->name);

    int rc = run_steps(context, login) < 0 ? -1 : fill_headers(headers, context, login);

    /* Only now is all that they hold known as a secret. */
    for (size_t i = 0; i < session->exchange_count; i++)
        run->show(session->exchanges[i], run->observer);
    login->has_succeeded |= rc == 0;
    if (rc == 0)
        return 0;
    describe_failure(&context->finding, login);
    /* A target that has just been restarted may only need a moment. */
    if (session->was_refused || !(login->has_succeeded || context->finding.is_worth_another_try))
        finding_copy(&login->failure, &context->finding);
    return -1;
}

bool login_captures_header(const struct login *login, const char *name)
{
    const struct value *written = value_get(value_get(login->section, "headers"), name);

    FOR_ITEMS (step, value_get(login->section, "steps"))
        FOR_MEMBERS (capture, value_get(step, "capture"))
            if (template_mentions(written, capture->key->text))
                return true;
    return false;
}

bool login_is_asked_for(const struct login *login, struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const char *next = redirect_of(exchange);

    if (!next)
        return false;
    /* A replica names itself. */
    if (strcmp(origin_of(arena, next), origin_of(arena, exchange->url)) == 0)
        next = arena_printf(arena, "%s%s", login->run->origin.text, url_path(arena, next));
    return value_has_text(login->pages, value_string(arena, page_of(arena, next)));
}
