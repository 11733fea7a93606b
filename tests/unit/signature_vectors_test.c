/* The vendors' published vectors, where the suites are at hand. */
#include "signature_testing.h"

/* For a vector whose name is not its scheme's. */
static const char sections[] =
    "standard-webhooks-v1: {scheme: standard-webhooks}\n"
    "standard-webhooks-v1a: {scheme: standard-webhooks-ed25519}\n"
    "standard-webhooks-v1a-seed: {scheme: standard-webhooks-ed25519}\n"
    "adyen-fields: {scheme: adyen}\n"
    "adyen-body: {scheme: adyen, signed: '${body}', headers: {HmacSignature: '${signature}'}}\n"
    "twilio-form: {scheme: twilio}\n"
    "twilio-json: {scheme: twilio, signed: '${url}'}\n"
    "rfc9421-named-scheme: {scheme: rfc9421, key: base64, key_id: test-shared-secret}\n"
    "rfc9421-hmac: {scheme: rfc9421, key: base64}\n"
    "rfc9421-ed25519: {scheme: rfc9421, algorithm: ed25519, key: hex}\n"
    "snap-bi-token: {scheme: snap-bi-rsa, signed: \"G1234325-SNAP|${time('%Y-%m-%dT%H:%M:%S+07:00', "
    "'+07:00')}\"}\n";

static const char *text_of(const struct value *vector, const char *keys)
{
    return value_text(value_at(vector, keys));
}

static const struct signature *signature_for(const struct value *vector, const char *key, const char *text)
{
    const char *name = text_of(vector, "name"), *input = text_of(vector, "headers.Signature-Input");
    const struct value *known = value_get(yaml(sections), name);
    struct value *section = value_clone(test_arena, known ? known : section_with("{}", "scheme", name));

    value_set(test_arena, section, key, value_string(test_arena, text));
    /* The RFC's own examples cover other components than the named scheme. */
    if (input && strncmp(input, "sig-b", 5) == 0) {
        value_set(test_arena, section, "signed", value_get(vector, "signed_string"));
        value_set(test_arena, section, "headers",
                  yaml(arena_printf(test_arena, "Signature: '%.7s=:${signature}:'", input)));
    }
    return loaded_from(section);
}

/* A vector has no member for its timestamp, which is most often the first long run of digits that it signs.
 */
static const char *timestamp_of(const struct value *vector)
{
    const char *digits = text_of(vector, "signed_string");

    if (text_of(vector, "headers.X-TIMESTAMP"))
        return text_of(vector, "headers.X-TIMESTAMP");
    while (*digits && strspn(digits, "0123456789") < 10)
        digits++;
    return arena_copy(test_arena, digits, strspn(digits, "0123456789"));
}

static void check_signing(const struct value *vector, struct signing *signing, const struct value **headers)
{
    const struct signature *signature = signature_for(vector, "secret", text_of(vector, "secret"));
    struct signed_event sent = sign_as(signature, signing);

    assert_contains(json_text(test_arena, sent.fields ? sent.fields : sent.headers),
                    text_of(vector, "signature"));
    FOR_MEMBERS (header, *headers) {
        const struct value *made = value_get(sent.headers, header->key->text);

        if (made)
            assert_string_equal(made->text, header->value->text);
        else if (strstr(header->value->text, text_of(vector, "signature")))
            fail_msg("there is no %s header", header->key->text);
    }
    if (sent.fields)
        signing->fields = sent.fields;
    if (!*headers)
        *headers = sent.headers;
    assert_null(signature_verify(test_arena, signature, signing, *headers).problem);
}

static void check_vector(const struct value *vector)
{
    const struct value *headers = value_get(vector, "headers");
    const char *public_key = text_of(vector, "public_key"), *url = text_of(vector, "url");
    struct signing signing = {.event_id = text_of(vector, "headers.webhook-id"),
                              .timestamp = timestamp_of(vector),
                              .url = url ? url : text_of(vector, "path"),
                              .body = value_bytes(value_get(vector, "body")),
                              .fields = value_get(vector, "fields"),
                              .method = text_of(vector, "method"),
                              .headers = headers};

    if (value_is_text(value_get(vector, "name"), "adyen-fields"))
        signing.fields = yaml(arena_printf(test_arena, "notificationItems: [NotificationRequestItem: %s]",
                                           json_text(test_arena, signing.fields)));
    if (!public_key)
        public_key = text_of(vector, "public_key_hex");
    assert_true(public_key || text_of(vector, "secret"));
    if (text_of(vector, "secret"))
        check_signing(vector, &signing, &headers);
    if (public_key)
        assert_null(
            signature_verify(test_arena, signature_for(vector, "public_key", public_key), &signing, headers)
                .problem);
}

static void check_suite(const char *file)
{
    skip_without(file);

    const struct value *suite = document_at(file);

    assert_true(value_count(value_get(suite, "vectors")) > 0);
    FOR_ITEMS (vector, value_get(suite, "vectors"))
        check_vector(vector);
    print_message("signature vectors: %zu passed\n", value_count(value_get(suite, "vectors")));
}

TEST(the_first_suite_holds)
{
    check_suite("../shared/suites/signatures.json");
}

TEST(the_second_suite_holds)
{
    check_suite("../shared/suites/signatures-more.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(the_first_suite_holds), CASE(the_second_suite_holds)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
