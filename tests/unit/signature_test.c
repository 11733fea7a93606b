#include "signature_testing.h"

/* Valid as text, as hex and as base64. */
#define SECRET "5ec2e75ec2e7a1b2c3d4e5f60718293a4b5c6d7e8f9000112233445566778899"

static const char event[] = "{order_id: o1, status_code: '200', gross_amount: 10.00,"
                            " notificationItems: [{NotificationRequestItem: {pspReference: p1}}]}";

static const struct signature *loaded(const char *text)
{
    return loaded_from(yaml(text));
}

static const struct signature *named(const char *scheme)
{
    return loaded_from(
        section_with(arena_printf(test_arena, "scheme: %s", scheme), "secret", secret_for(scheme, SECRET)));
}

static const char *error_of(const char *text)
{
    const struct signature *signature;
    struct error err;

    assert_int_equal(signature_load(&signature, test_arena, yaml(text), NULL, &err), -1);

    const char *message = error_render(test_arena, &err);

    assert_contains(message, "test.yaml:");
    assert_null(strstr(err.cause, "hunter"));
    return message;
}

static struct signed_event sign(const struct signature *signature, enum forgery forgery)
{
    return sign_as(signature, &(struct signing){"e1", "1700000000", "http://127.0.0.1/in", bytes_of("a=1"),
                                                yaml(event), .forgery = forgery});
}

static const char *header(const char *scheme, enum forgery forgery, const char *name)
{
    return value_text(value_get(sign(named(scheme), forgery).headers, name));
}

static const char *all_of(struct signed_event sent)
{
    return arena_printf(test_arena, "%s %s", json_text(test_arena, sent.headers),
                        json_describe(test_arena, sent.fields));
}

/* The signature alone: what the genuine event has and the one with an empty signature lacks. */
static const char *genuine_text(const struct signature *signature)
{
    const char *genuine = all_of(sign(signature, FORGERY_NONE)),
               *empty = all_of(sign(signature, FORGERY_EMPTY));
    size_t start = 0;

    while (genuine[start] && genuine[start] == empty[start])
        start++;
    return arena_copy(test_arena, genuine + start, strlen(genuine) - strlen(empty));
}

/* The inputs are those of test case 2 in RFC 2202 and RFC 4231. */
TEST(each_hmac_gives_its_known_answer)
{
    static const char *const answers[][2] = {{"hmac-sha1", "effcdf6ae5eb2fa2d274"},
                                             {"hmac-sha256", "5bdcc146bf60754e6a04"},
                                             {"hmac-sha512", "164b7a7bfcf819e2e395"}};

    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        const char *section = arena_printf(
            test_arena, "{secret: Jefe, algorithm: %s, into: $.s, signed: 'what do ya want for nothing?'}",
            answers[i][0]);

        assert_contains(genuine_text(loaded(section)), answers[i][1]);
    }
}

TEST(no_forgery_of_any_scheme_holds_the_genuine_signature)
{
    const struct value *schemes = all_schemes();

    FOR_MEMBERS (scheme, schemes) {
        const struct signature *signature = named(scheme->key->text);
        const char *genuine = genuine_text(signature);
        const char *most = arena_copy(test_arena, genuine, strlen(genuine) / 2 + 1);

        /* No two ECDSA signatures are alike, so there is none to look for. */
        if (value_is_text(value_get(scheme->value, "algorithm"), "ecdsa-p256-sha256"))
            continue;
        assert_true(strlen(genuine) >= 28);
        for (enum forgery forgery = FORGERY_MISSING; forgery <= FORGERY_NON_ASCII; forgery++)
            assert_null(strstr(all_of(sign(signature, forgery)), most));
        assert_int_equal(strlen(all_of(sign(signature, FORGERY_WRONG_SECRET))),
                         strlen(all_of(sign(signature, FORGERY_NONE))));
    }
}

static const char *problem_with(const struct signature *signature, enum forgery forgery)
{
    struct signed_event sent = sign(signature, forgery);
    struct signing arrived = {.event_id = "e1",
                              .url = "http://127.0.0.1/in",
                              .body = bytes_of("a=1"),
                              .fields = sent.fields ? sent.fields : yaml(event)};

    return signature_verify(test_arena, signature, &arrived, sent.headers).problem;
}

TEST(every_scheme_verifies_what_it_signs_and_no_forgery)
{
    const struct value *schemes = all_schemes();

    FOR_MEMBERS (scheme, schemes) {
        const struct signature *signature = named(scheme->key->text);

        assert_null(problem_with(signature, FORGERY_NONE));
        for (enum forgery forgery = FORGERY_MISSING; forgery <= FORGERY_NON_ASCII; forgery++)
            assert_non_null(problem_with(signature, forgery));
        if (signature_traits(signature).has_list) {
            assert_null(problem_with(signature, FORGERY_GOOD_THEN_BAD));
            assert_null(problem_with(signature, FORGERY_BAD_THEN_GOOD));
        }
    }
}

TEST(a_list_that_is_turned_off_leaves_one_signature_in_its_frame)
{
    FOR_MEMBERS (scheme, all_schemes()) {
        const char *name = scheme->key->text, *secret = secret_for(name, SECRET);

        if (!value_get(scheme->value, "list"))
            continue;

        const struct signature *listed =
            loaded_from(section_with(arena_printf(test_arena, "scheme: %s", name), "secret", secret));
        const struct signature *lone = loaded_from(
            section_with(arena_printf(test_arena, "{scheme: %s, list: null}", name), "secret", secret));

        assert_true(signature_traits(listed).has_list);
        assert_false(signature_traits(lone).has_list);
        assert_string_equal(all_of(sign(lone, FORGERY_NONE)), all_of(sign(listed, FORGERY_NONE)));
        assert_null(problem_with(lone, FORGERY_NONE));
        assert_non_null(problem_with(lone, FORGERY_WRONG_SECRET));
    }
}

TEST(forgeries_keep_their_frame_and_the_other_headers)
{
    enum forgery forgery = FORGERY_NONE;

    assert_true(forgery_named(&forgery, "missing"));
    assert_false(forgery_named(&forgery, "absent"));
    assert_json(sign(named("svix"), forgery).headers,
                "{\"svix-id\":\"e1\",\"svix-timestamp\":\"1700000000\"}");
    assert_string_equal(header("svix", FORGERY_EMPTY, "svix-signature"), "v1,");
    assert_string_equal(header("stripe", FORGERY_EMPTY, "Stripe-Signature"), "t=1700000000,v1=");
    assert_string_equal(header("stripe", FORGERY_BLANK, "Stripe-Signature"), "");
}

TEST(a_rotation_has_the_good_signature_first_or_last)
{
    const char *good = header("svix", FORGERY_NONE, "svix-signature");
    const char *last = header("svix", FORGERY_BAD_THEN_GOOD, "svix-signature");
    struct signed_event out;
    struct error err;

    assert_contains(header("svix", FORGERY_GOOD_THEN_BAD, "svix-signature"),
                    arena_printf(test_arena, "%s v1,", good));
    assert_ptr_equal(strstr(last, good), last + strlen(good) + 1);
    assert_int_equal(signature_sign(&out, test_arena, named("github"),
                                    &(struct signing){.forgery = FORGERY_GOOD_THEN_BAD}, &err),
                     -1);
}

TEST(a_token_is_forged_even_when_short_or_written_as_the_secret)
{
    const struct signature *signature = loaded("{algorithm: token, secret: '0', headers: {T: '${secret}'}}");

    assert_json(sign(signature, FORGERY_NONE).headers, "{\"T\":\"0\"}");
    for (int i = 0; i < 500; i++)
        assert_false(value_is_text(value_get(sign(signature, FORGERY_ALTERED).headers, "T"), "0"));
}

TEST(a_signature_in_the_body_is_added_removed_and_transplanted)
{
    const struct signature *signature = named("midtrans");
    struct signed_event sent = sign(signature, FORGERY_NONE);
    const struct value *moved = signature_transplant(test_arena, signature, &sent, yaml("order_id: o2"));

    assert_true(value_equal(value_get(moved, "signature_key"), value_get(sent.fields, "signature_key")));
    assert_json(value_get(moved, "order_id"), "\"o2\"");
    sent = sign_as(signature, &(struct signing){.fields = moved, .forgery = FORGERY_MISSING});
    assert_json(sent.fields, "{\"order_id\":\"o2\"}");
}

static const char batch[] = "notificationItems: [NotificationRequestItem: {pspReference: p1},"
                            " NotificationRequestItem: {pspReference: p2, reason: r}]";

static const char *problem_with_batch(const struct value *fields)
{
    return signature_verify(test_arena, named("adyen"), &(struct signing){.url = "", .fields = fields}, NULL)
        .problem;
}

TEST(each_item_of_a_batch_is_signed_and_one_can_be_forged)
{
    struct signing signing = {.fields = yaml(batch)};
    struct signed_event sent = sign_as(named("adyen"), &signing);

    assert_null(problem_with_batch(sent.fields));
    assert_null(problem_with_batch(signature_transplant(test_arena, named("adyen"), &sent, yaml(batch))));
    signing.forged_item = 2;
    for (signing.forgery = FORGERY_MISSING; signing.forgery <= FORGERY_NON_ASCII; signing.forgery++)
        assert_contains(problem_with_batch(sign_as(named("adyen"), &signing).fields), "item 2 of 2");
}

static bool covers(const char *scheme, const char *body, const char *text)
{
    return signature_covers_field(test_arena, named(scheme), yaml(body), path_of(text));
}

TEST(a_scheme_says_which_fields_and_headers_it_covers)
{
    assert_true(covers("stripe", event, "$.status"));
    assert_true(covers("midtrans", event, "$.order_id"));
    assert_false(covers("midtrans", event, "$.status"));
    assert_false(covers("xendit", event, "$.order_id"));
    assert_true(covers("adyen", batch, "$.notificationItems[1].NotificationRequestItem.pspReference"));
    assert_false(covers("adyen", batch, "$.notificationItems[1].NotificationRequestItem.reason"));
    assert_true(signature_covers_header(named("svix"), "Svix-Id"));
    assert_false(signature_covers_header(named("github"), "X-GitHub-Delivery"));
    assert_false(signature_covers_header(named("github"), "X-GitHub-Event"));
    assert_false(signature_covers_header(named("shopify"), "X-Shopify-Topic"));
    assert_true(signature_traits(named("shopify")).sends_unsigned_type);
}

TEST(the_events_own_headers_win_unless_they_are_verified)
{
    struct signing signing = {.event_type = "orders/paid",
                              .headers = yaml("{x-shopify-shop-domain: a, X-Shopify-Hmac-Sha256: b}")};
    const struct value *headers = sign_as(named("shopify"), &signing).headers;

    assert_json(value_get(headers, "X-Shopify-Topic"), "\"orders/paid\"");
    assert_null(value_get(headers, "X-Shopify-Shop-Domain"));
    assert_non_null(value_get(headers, "X-Shopify-Hmac-Sha256"));
}

TEST(settings_are_written_over_a_scheme)
{
    const struct signature *signature =
        loaded("{scheme: midtrans, secret: k, algorithm: token, headers: {A: '${shop}:${signature}',"
               " B: \"${field('$.gross_amount')}${field('$.none')}\"}}");

    assert_json(sign(signature, FORGERY_NONE).headers, "{\"A\":\"s1:k\",\"B\":\"10.00\"}");
    assert_false(
        signature_traits(loaded("{scheme: stripe, secret: k, headers: {A: '${signature}'}}")).has_list);
}

TEST(traits_and_secrets_follow_the_scheme)
{
    struct signature_traits stripe = signature_traits(named("stripe")),
                            adyen = signature_traits(named("adyen"));

    assert_true(stripe.signs_body && stripe.signs_timestamp && stripe.has_list);
    assert_true(adyen.signs_anything && !adyen.signs_body && !adyen.signs_timestamp);
    assert_true(signature_traits(named("rfc9421")).signs_raw_body);
    assert_true(signature_traits(named("twilio")).signs_body &&
                signature_traits(named("snap-bi")).signs_body);
    assert_false(signature_traits(named("twilio")).signs_raw_body ||
                 signature_traits(named("snap-bi")).signs_raw_body);
    assert_false(signature_traits(named("xendit")).signs_anything);
    assert_json(signature_secrets(test_arena, loaded("{scheme: svix, secret: whsec_YWJj}")),
                "[\"whsec_YWJj\",\"YWJj\"]");
    assert_json(signature_secrets(test_arena, loaded("{scheme: xendit, secret: abcdefgh}")),
                "[\"abcdefgh\",\"abcd\"]");
}

TEST(a_line_break_never_reaches_a_header)
{
    struct signed_event out;
    struct error err;

    assert_int_equal(
        signature_sign(&out, test_arena, named("github"), &(struct signing){.event_id = "a\r\nb: c"}, &err),
        -1);
    assert_contains(err.cause, "X-GitHub-Delivery would hold a line break");
}

TEST(errors_have_a_place_and_a_hint_but_never_the_secret)
{
    static const char *const examples[][2] = {
        {"{scheme: strpe, secret: hunter2}",
         "1:10: unknown signature scheme \"strpe\"; did you mean \"stripe\"?"},
        {"scheme: adyen\nsecret: \"hunter\\x32\"", "2:9: this scheme needs the secret in hex"},
        {"{scheme: svix, secret: whsec_hunter!}", "in base64"},
        {"{scheme: svix, secret: whsec_}", "only its prefix"},
        {"{scheme: discord, secret: abcd}", "needs 32 bytes"},
        {"{scheme: github}", "needs a \"secret\""},
        {"{secret: hunter2, algorithm: md5}", "expected one of hmac-sha256, hmac-sha1"},
        {"{secret: hunter2, signed: '${timestmap}'}", "did you mean \"timestamp\"?"},
        {"{secret: hunter2, signed: '${feild(\"$.a\")}'}", "did you mean \"field\"?"},
        {"{secret: hunter2, signed: '${field(\"a\")}'}", "bad JSONPath"},
        {"{secret: hunter2, signed: '${body_sha256(\"md5\")}'}", "takes 'hex'"},
        {"{secret: hunter2, signed: '${time(\"YYYY\")}'}", "takes a strftime format"},
        {"{secret: hunter2, signed: '${time(\"%F\", \"WIB\")}'}", "is written like '+07:00'"},
        {"{secret: hunter2, scheme: rfc9421, key_id: 'a\"b'}", "no quote"},
        {"{secret: hunter2, scheme: midtrans, each: $.items}", "must start with $.items[0]"},
        {"{secret: hunter2, signed: '${signature}'}", "only be used in a header"},
        {"{secret: hunter2, scheme: github, algorithm: sha512}", "must hold ${secret}"},
        {"{secret: hunter2, scheme: github, into: $.s}", "cannot sign ${body}"},
        {"{secret: hunter2, scheme: github, headers: {A: b}}", "nothing carries the signature"},
        {"{secret: hunter2, scheme: github, headers: {A B: c}}", "not a valid header name"},
        {"{secret: hunter2, scheme: stripe, list: null, headers: {A: '${signatures}'}}", "has a \"list\""},
    };

    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_contains(error_of(examples[i][0]), examples[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_hmac_gives_its_known_answer),
        CASE(no_forgery_of_any_scheme_holds_the_genuine_signature),
        CASE(every_scheme_verifies_what_it_signs_and_no_forgery),
        CASE(a_list_that_is_turned_off_leaves_one_signature_in_its_frame),
        CASE(forgeries_keep_their_frame_and_the_other_headers),
        CASE(a_rotation_has_the_good_signature_first_or_last),
        CASE(a_token_is_forged_even_when_short_or_written_as_the_secret),
        CASE(a_signature_in_the_body_is_added_removed_and_transplanted),
        CASE(each_item_of_a_batch_is_signed_and_one_can_be_forged),
        CASE(a_scheme_says_which_fields_and_headers_it_covers),
        CASE(the_events_own_headers_win_unless_they_are_verified),
        CASE(settings_are_written_over_a_scheme),
        CASE(traits_and_secrets_follow_the_scheme),
        CASE(a_line_break_never_reaches_a_header),
        CASE(errors_have_a_place_and_a_hint_but_never_the_secret),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
