/* Each trial goes through every built-in scheme. */
#include "../support/property.h"
#include "signature_testing.h"

enum { SECRET_LENGTH = 64, TRIALS = 10 };

/* 64 of them are a key as text, as hex and as base64. */
static const char hex_digits[] = "0123456789abcdef";

struct delivery {
    const char *name, *secret;
    const struct value *scheme, *headers;
    const struct signature *signature;
    struct signing event;
};

static const struct signature *signature_of(const char *scheme, const char *secret)
{
    return loaded_from(
        section_with(arena_printf(test_arena, "scheme: %s", scheme), "secret", secret_for(scheme, secret)));
}

/* A list of the paths that the scheme gives to field(). */
static const struct value *signed_fields(const struct value *scheme)
{
    struct value *paths = value_list(test_arena);

    for (const char *at = value_bytes(value_get(scheme, "signed")).data; (at = strstr(at, "'$")); at++)
        value_append(test_arena, paths,
                     value_from_bytes(test_arena, (struct bytes){at + 1, strcspn(at + 1, "'")}));
    return paths;
}

static const struct value *with_text(const struct value *fields, const struct value *path, const char *text)
{
    return jsonpath_edit(test_arena, path_of(path->text), fields, value_string(test_arena, text));
}

static const char *text_at(const struct value *fields, const struct value *path)
{
    return value_item(jsonpath_select(test_arena, path_of(path->text), fields), 0)->text;
}

static struct delivery any_delivery(const struct member *scheme, enum forgery forgery)
{
    struct delivery delivery = {scheme->key->text, any_word(hex_digits, SECRET_LENGTH),
                                .scheme = scheme->value};
    struct signing *event = &delivery.event;
    struct buffer body = buffer_new(test_arena);
    struct signed_event sent;
    struct error err;

    buffer_add_char(&body, 'a'); /* so that it is never taken for JSON */
    for (size_t left = 1 + any_below(200); left > 0; left--)
        buffer_add_char(&body, (char)any_below(256));
    *event = (struct signing){.body = buffer_bytes(&body), .forgery = forgery};
    event->event_id = any_word(hex_digits, 12);
    event->event_type = "paid";
    event->timestamp = arena_printf(test_arena, "1%s", any_word("0123456789", 9));
    event->url = arena_printf(test_arena, "http://127.0.0.1/%s", any_word(hex_digits, 4));
    event->token = any_word(hex_digits, 8);
    event->fields = yaml("notificationItems: [{}]");
    FOR_ITEMS (path, signed_fields(scheme->value))
        event->fields = with_text(event->fields, path, any_text(6));
    delivery.signature = signature_of(delivery.name, delivery.secret);
    assert_int_equal(signature_sign(&sent, test_arena, delivery.signature, event, &err), 0);
    delivery.headers = sent.headers;
    event->fields = sent.fields ? sent.fields : event->fields;
    return delivery;
}

static void assert_verifies(struct delivery delivery, bool expected, const char *what)
{
    if (!signature_verify(test_arena, delivery.signature, &delivery.event, delivery.headers).problem !=
        expected)
        fail_msg("%s %s %s: %s", delivery.name, expected ? "refused" : "accepted", what,
                 json_text(test_arena, delivery.headers));
}

/* Never only in case, which hex ignores. */
static const char *with_one_change(const char *text)
{
    char *changed = arena_strdup(test_arena, text), *at = changed + any_below(strlen(text));

    *at = *at == '1' ? '2' : '1';
    return changed;
}

PROPERTY(what_is_signed_verifies_under_that_secret_alone, TRIALS)
{
    const struct value *schemes = all_schemes();

    FOR_MEMBERS (scheme, schemes) {
        struct delivery delivery = any_delivery(scheme, FORGERY_NONE);

        assert_verifies(delivery, true, "a genuine event");
        if (signature_traits(delivery.signature).has_list)
            assert_verifies(
                any_delivery(scheme, any_below(2) ? FORGERY_GOOD_THEN_BAD : FORGERY_BAD_THEN_GOOD), true,
                "a rotation");
        delivery.signature = signature_of(delivery.name, with_one_change(delivery.secret));
        assert_verifies(delivery, false, "another secret");
        assert_verifies(any_delivery(scheme, (enum forgery)(FORGERY_MISSING + any_below(FORGERY_NON_ASCII))),
                        false, "a forgery");
    }
}

static bool signs(struct delivery delivery, const char *slot)
{
    return template_mentions(value_get(delivery.scheme, "signed"), slot);
}

PROPERTY(a_change_to_signed_bytes_does_not_verify, TRIALS)
{
    const struct value *schemes = all_schemes();

    FOR_MEMBERS (scheme, schemes) {
        const struct delivery genuine = any_delivery(scheme, FORGERY_NONE);
        struct delivery changed = genuine;
        char *body = arena_copy(test_arena, genuine.event.body.data, genuine.event.body.length);
        size_t at = any_below(genuine.event.body.length);
        bool signs_bytes = signs(genuine, "body") || signs(genuine, "body_sha256");

        body[at] = (char)(body[at] ^ 1 << any_below(8));
        changed.event.body.data = body;
        /* Two forms may differ and still say the same. */
        if (!signs(genuine, "sorted_form")) {
            assert_verifies(changed, !signs_bytes, "a flipped bit");
            changed.event.body = (struct bytes){genuine.event.body.data, at};
            assert_verifies(changed, !signs_bytes, "a cut body");
        }
        changed = genuine;
        changed.event.url = arena_printf(test_arena, "%s?a", genuine.event.url);
        assert_verifies(changed, !signs(genuine, "url") && !signs(genuine, "path"), "another URL");
        changed = genuine;
        changed.event.method = "PUT";
        assert_verifies(changed, !signs(genuine, "method"), "another method");
        changed = genuine;
        changed.event.token = with_one_change(genuine.event.token);
        assert_verifies(changed, !signs(genuine, "token"), "another token");
        changed = genuine;
        FOR_ITEMS (path, signed_fields(genuine.scheme)) {
            changed.event.fields =
                with_text(genuine.event.fields, path,
                          arena_printf(test_arena, "%s1", text_at(genuine.event.fields, path)));
            assert_verifies(changed, false, path->text);
        }
    }
}

static bool is_unsigned(struct delivery delivery, const struct member *header)
{
    if (template_mentions(header->value, "event_id"))
        return !signs(delivery, "event_id");
    return template_mentions(header->value, "event_type") || !strchr(header->value->text, '$');
}

PROPERTY(a_change_to_the_signature_or_a_signed_header_does_not_verify, TRIALS)
{
    const struct value *schemes = all_schemes();

    FOR_MEMBERS (scheme, schemes) {
        const struct delivery genuine = any_delivery(scheme, FORGERY_NONE);
        const struct value *layouts = value_get(genuine.scheme, "headers"),
                           *into = value_get(genuine.scheme, "into");
        struct delivery changed = genuine;

        FOR_MEMBERS (layout, layouts) {
            struct value *headers = value_clone(test_arena, genuine.headers);
            const char *name = layout->key->text;

            value_set(test_arena, headers, name,
                      value_string(test_arena, with_one_change(value_get(headers, name)->text)));
            changed.headers = headers;
            assert_verifies(changed, is_unsigned(genuine, layout), name);
        }
        if (!into)
            continue;
        changed.event.fields =
            with_text(genuine.event.fields, into, with_one_change(text_at(genuine.event.fields, into)));
        assert_verifies(changed, false, "a changed signature");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY_CASE(what_is_signed_verifies_under_that_secret_alone),
        PROPERTY_CASE(a_change_to_signed_bytes_does_not_verify),
        PROPERTY_CASE(a_change_to_the_signature_or_a_signed_header_does_not_verify),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
