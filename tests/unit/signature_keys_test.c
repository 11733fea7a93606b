/* Private and public keys, under each algorithm. */
#include "signature_testing.h"

static const char *const algorithms[] = {"rsa-sha256", "ecdsa-p256-sha256", "ed25519"};

static const struct signing event = {"e1", "1700000000", "http://127.0.0.1/in", .body = {"{}", 2}};

static const struct signature *keyed(const char *settings, const char *algorithm, const char *key,
                                     const char *pem)
{
    return loaded_from(
        section_with(arena_printf(test_arena, "{%s, algorithm: %s}", settings, algorithm), key, pem));
}

static const char *cause_of(const struct value *section)
{
    const struct signature *signature;
    struct error err;

    assert_int_equal(signature_load(&signature, test_arena, section, NULL, &err), -1);
    assert_non_null(err.place.source);
    assert_null(strstr(err.cause, "BEGIN"));
    assert_null(strstr(err.cause, "hunter"));
    return arena_strdup(test_arena, err.cause);
}

static void check_forgeries(const char *settings, const char *algorithm, struct pems pems)
{
    const struct signature *signer = keyed(settings, algorithm, "secret", pems.private_key);
    const struct signature *verifier = keyed(settings, algorithm, "public_key", pems.public_key);
    enum forgery last = signature_traits(signer).has_list ? FORGERY_BAD_THEN_GOOD : FORGERY_NON_ASCII;

    for (struct signing signing = event; signing.forgery <= last; signing.forgery++) {
        const struct value *headers = sign_as(signer, &signing).headers;
        bool is_good = signing.forgery == FORGERY_NONE || signing.forgery >= FORGERY_GOOD_THEN_BAD;

        assert_int_equal(!signature_verify(test_arena, verifier, &event, headers).problem, is_good);
    }
}

TEST(a_public_key_accepts_its_own_signature_and_no_forgery)
{
    static const char *const settings[] = {"scheme: stripe", "scheme: svix",
                                           "scheme: svix, encoding: base64url", "scheme: rfc9421"};

    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        struct pems pems = new_pems(algorithms[i]);

        for (size_t j = 0; j < COUNT_OF(settings); j++)
            check_forgeries(settings[j], algorithms[i], pems);
    }
}

static struct bytes raw_signature(const char *scheme, const char *algorithm, enum forgery forgery)
{
    const char *settings = arena_printf(test_arena, "scheme: %s, headers: {S: '${signature}'}", scheme);
    const struct signature *signature = keyed(settings, algorithm, "secret", new_pems(algorithm).private_key);
    struct bytes raw = {0};

    assert_true(base64_decode(
        &raw, test_arena,
        value_text(value_get(sign_as(signature, &(struct signing){.forgery = forgery}).headers, "S"))));
    return raw;
}

TEST(a_signature_is_well_formed_under_the_wrong_key_too)
{
    const enum forgery forgeries[] = {FORGERY_NONE, FORGERY_WRONG_SECRET};

    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        struct bytes der = raw_signature("sendgrid", "ecdsa-p256-sha256", forgeries[i]);

        assert_int_equal(der.data[0], 0x30);
        assert_int_equal(der.data[1], der.length - 2);
        assert_int_equal(raw_signature("rfc9421", "ecdsa-p256-sha256", forgeries[i]).length, 64);
        assert_int_equal(raw_signature("snap-bi-rsa", "rsa-sha256", forgeries[i]).length, 768 / 8);
    }
}

TEST(a_key_file_may_have_a_bom_and_crlf_and_its_text_is_the_secret)
{
    struct pems pems = new_pems("ecdsa-p256-sha256");
    struct buffer text = buffer_new(test_arena);
    const char *path = in_new_folder("key.pem");

    buffer_add_string(&text, "\xef\xbb\xbf");
    for (const char *c = pems.private_key; *c; c++) {
        if (*c == '\n')
            buffer_add_char(&text, '\r');
        buffer_add_char(&text, *c);
    }
    write_file(path, text.data);

    const struct signature *signer = loaded_from(section_with("scheme: sendgrid", "secret", path));
    const struct signature *verifier =
        loaded_from(section_with("scheme: sendgrid", "public_key", pems.public_key));
    const struct value *secrets = signature_secrets(test_arena, signer);

    assert_null(signature_verify(test_arena, verifier, &event, sign_as(signer, &event).headers).problem);
    assert_true(value_has_text(
        secrets, value_from_bytes(test_arena, (struct bytes){strchr(pems.private_key, '\n') + 1, 64})));
    assert_false(value_has_text(secrets, value_string(test_arena, path)));
}

TEST(a_public_key_is_no_secret_and_cannot_sign)
{
    const struct signature *signature =
        keyed("scheme: svix", "ed25519", "public_key", new_pems("ed25519").public_key);
    struct signed_event out;
    struct error err;

    assert_json(signature_secrets(test_arena, signature), "[]");
    assert_false(signature_traits(signature).can_sign);
    assert_int_equal(signature_sign(&out, test_arena, signature, &event, &err), -1);
    assert_contains(err.cause, "only verifies");
}

TEST(a_wrong_key_is_an_error_that_does_not_quote_it)
{
    struct pems curve = new_pems("ecdsa-p256-sha256"), other = new_pems("ecdsa-p256-sha256");
    const char *both = arena_printf(test_arena, "{scheme: sendgrid, public_key: %s}",
                                    json_text(test_arena, value_string(test_arena, other.public_key)));
    const char *whpk = arena_printf(test_arena, "whpk_%043d", 0);
    const char *const examples[][4] = {
        {"scheme: snap-bi-rsa", "secret", curve.private_key, "needs an RSA key, and the secret is an EC key"},
        {"scheme: discord", "public_key", curve.public_key,
         "needs an Ed25519 key, and public_key is an EC key"},
        {"scheme: sendgrid", "secret", new_pems("p384").private_key, "a key of another kind"},
        {"scheme: sendgrid", "secret", curve.public_key, "not a private key in PEM"},
        {"scheme: sendgrid", "public_key", curve.private_key, "holds a private key"},
        {"scheme: sendgrid", "secret", "hunter2", "neither a private key in PEM, nor a file"},
        {"scheme: sendgrid", "secret", "missing.pem", "cannot be read"},
        {"{scheme: github, algorithm: ed25519}", "secret", "a/path/that/is/as/long/as/a/seed.pem",
         "cannot be read"},
        {"scheme: rfc9421", "secret", curve.private_key, "takes a shared secret"},
        {"scheme: stripe", "public_key", curve.public_key, "public_key needs the algorithm"},
        {"scheme: standard-webhooks-ed25519", "secret", whpk, "needs 32 bytes"},
        {"scheme: standard-webhooks-ed25519", "public_key", "whpk_YWJj", "nor a key in base64"},
        {"{scheme: sendgrid, signed: '${secret}'}", "secret", curve.private_key, "cannot be signed or sent"},
        {both, "secret", curve.private_key, "not halves of one key"},
    };

    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_contains(cause_of(section_with(examples[i][0], examples[i][1], examples[i][2])),
                        examples[i][3]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_public_key_accepts_its_own_signature_and_no_forgery),
        CASE(a_signature_is_well_formed_under_the_wrong_key_too),
        CASE(a_key_file_may_have_a_bom_and_crlf_and_its_text_is_the_secret),
        CASE(a_public_key_is_no_secret_and_cannot_sign),
        CASE(a_wrong_key_is_an_error_that_does_not_quote_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
