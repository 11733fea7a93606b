/* What a scheme can sign of a request, and RFC 9421. */
#include "signature_testing.h"

#define EMPTY_SHA256 "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="
#define COMPONENTS "(\"content-digest\" \"@query\" \"@target-uri\" \"@method\")"

static const char *filled(const char *settings, const char *template, struct signing signing)
{
    const char *section = arena_printf(
        test_arena, "{%s secret: k, signed: a, headers: {S: '${signature}', T: \"%s\"}}", settings, template);
    const struct signature *signature = NULL;
    struct error err;

    assert_int_equal(signature_load(&signature, test_arena, yaml(section), NULL, &err), 0);
    return value_text(value_get(sign_as(signature, &signing).headers, "T"));
}

TEST(the_path_and_the_authority_come_from_the_url)
{
    static const char *const examples[][2] = {
        {"https://u:p@Example.COM:443/a/../b?z=1&a=%2f#part", "PUT example.com /a/../b?z=1&a=%2f"},
        {"http://[::1]:443?a", "PUT [::1]:443 /?a"},
        {"http://localhost:80", "PUT localhost /"},
    };

    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_string_equal(filled("", "${method} ${authority} ${path}",
                                   (struct signing){.url = examples[i][0], .method = "PUT"}),
                            examples[i][1]);
    assert_string_equal(filled("", "${token}", (struct signing){.token = "t1"}), "t1");
    assert_string_equal(filled("", "${token}", (struct signing){.headers = yaml("authorization: Bearer t2")}),
                        "t2");
}

TEST(a_contracts_variable_wins_only_in_its_own_templates)
{
    const struct signature *signature =
        loaded_from(yaml("{secret: k, signed: a, headers: {S: '${signature}', T: '${authority}'}}"));
    const struct scope scope = {.variables = yaml("event_type: mine")};
    const struct signing signing = {.url = "http://a/", .event_type = "paid"};
    struct error err;

    assert_json(value_get(sign_as(signature, &signing).headers, "T"), "\"mine\"");
    assert_int_equal(
        signature_load(&signature, test_arena, yaml("{scheme: shopify, secret: k}"), &scope, &err), 0);
    assert_json(value_get(sign_as(signature, &signing).headers, "X-Shopify-Topic"), "\"paid\"");
}

TEST(a_form_is_sorted_and_decoded_and_json_is_refused)
{
    struct signed_event out;
    struct error err;

    assert_string_equal(
        filled("", "${sorted_form}", (struct signing){.body = bytes_of("b=2&a%5Bx%5D=%2B+&&b=1&b=2&B")}),
        "Ba[x]+ b1b2");
    assert_int_equal(signature_sign(&out, test_arena, loaded_from(yaml("{scheme: twilio, secret: k}")),
                                    &(struct signing){.body = bytes_of("{}"), .fields = yaml("{}")}, &err),
                     -1);
    assert_contains(err.cause, "must be \"form\"");
}

TEST(a_digest_is_of_the_raw_or_the_minified_body)
{
    const struct signing spaced = {.body = bytes_of(" {\"a \\\" b\" :\t[1.0, \"\\\\\" ]\r\n}")};

    assert_string_equal(filled("", "${body_sha256('base64url')}", (struct signing){0}),
                        "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU");
    assert_string_equal(filled("", "${body_sha256('hex')}", spaced), sha256_hex(test_arena, spaced.body));
    assert_string_equal(filled("scheme: snap-bi,", "${body_sha256('hex')}", spaced),
                        sha256_hex(test_arena, bytes_of("{\"a \\\" b\":[1.0,\"\\\\\"]}")));
    assert_string_equal(
        filled("minify: true,", "${body_sha256('hex')}", (struct signing){.body = bytes_of("a b")}),
        sha256_hex(test_arena, bytes_of("a b")));
}

TEST(a_time_is_written_in_its_zone_and_read_back)
{
    static const char *const examples[][2] = {
        {"${time('%Y-%m-%dT%H:%M:%S%z', '+07:00')}", "2023-11-15T05:13:20+0700"},
        {"${time('%Y%m%d %H%M%S', '-03:30')}", "20231114 184320"},
        {"${time('%a, %d %b %Y %T GMT')}", "Tue, 14 Nov 2023 22:13:20 GMT"},
        {"${time('%s000', '+07:00')}", "1700000000000"},
    };
    const struct signing signing = {.timestamp = "1700000000"};

    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const struct signature *signature = loaded_from(yaml(
            arena_printf(test_arena, "{secret: k, signed: \"%s\", headers: {S: '${signature}', T: \"%s\"}}",
                         examples[i][0], examples[i][0])));
        const struct value *headers = sign_as(signature, &signing).headers;
        struct verification result = signature_verify(test_arena, signature, &(struct signing){0}, headers);

        assert_string_equal(value_text(value_get(headers, "T")), examples[i][1]);
        assert_true(signature_traits(signature).signs_timestamp);
        assert_null(result.problem);
        assert_string_equal(result.timestamp, signing.timestamp);
    }
    assert_string_equal(filled("", examples[0][0], (struct signing){.timestamp = "soon"}), "soon");
}

TEST(a_senders_time_may_be_in_another_zone)
{
    const struct signature *signature = loaded_from(yaml("{scheme: snap-bi, secret: k}"));
    const struct signing signing = {.timestamp = "2023-11-14T22:13:20.196Z"};
    struct verification result =
        signature_verify(test_arena, signature, &signing, sign_as(signature, &signing).headers);

    assert_null(result.problem);
    assert_string_equal(result.timestamp, "1700000000");
}

TEST(a_header_cannot_stand_in_for_the_body)
{
    const struct signature *signature =
        loaded_from(yaml("{secret: k, signed: \"${body_sha256('hex')}\", headers: {S: '${signature}', D: "
                         "\"${body_sha256('hex')}\"}}"));
    const struct value *headers = sign_as(signature, &(struct signing){.body = bytes_of("a")}).headers;

    assert_true(signature_covers_header(signature, "D"));
    assert_contains(
        signature_verify(test_arena, signature, &(struct signing){.body = bytes_of("b")}, headers).problem,
        "digest of other bytes");
}

/* A sender with a label, an order and parameters of its own, and a second signature beside ours. */
static struct verification verify_rfc9421(const char *lines, const char *input, const char *body)
{
    const struct signing arrived = {.url = "http://127.0.0.1:8/in?a=1", .body = bytes_of(body)};
    const char *base = arena_printf(test_arena, "%s\"@signature-params\": %s", lines, input);
    const struct signature *sender = loaded_from(section_with(
        "{secret: k, encoding: base64, headers: {Signature: 'proxy=:YQ==:, own=:${signature}:'}}", "signed",
        base));
    struct value *headers = value_clone(test_arena, sign_as(sender, &arrived).headers);

    value_set(test_arena, headers, "signature-input",
              value_string(test_arena, arena_printf(test_arena, "proxy=(\"@method\"), own=%s", input)));
    value_set(test_arena, headers, "content-digest", value_string(test_arena, "sha-256=:" EMPTY_SHA256 ":"));
    return signature_verify(test_arena, loaded_from(yaml("{scheme: rfc9421, secret: k, key_id: 'a;b, c'}")),
                            &arrived, headers);
}

TEST(rfc9421_follows_the_senders_signature_input)
{
    static const char lines[] = "\"content-digest\": sha-256=:" EMPTY_SHA256 ":\n\"@query\": ?a=1\n"
                                "\"@target-uri\": http://127.0.0.1:8/in?a=1\n\"@method\": POST\n";
    static const char input[] = COMPONENTS ";keyid=\"a;b, c\";alg=\"hmac-sha256\";created=17";

    assert_null(verify_rfc9421(lines, input, "").problem);
    assert_string_equal(verify_rfc9421(lines, input, "").timestamp, "17");
    assert_contains(verify_rfc9421(lines, input, "changed").problem,
                    "Content-Digest is not that of its raw bytes");
    assert_contains(verify_rfc9421("", input, "").problem, "its signature is not");
    assert_contains(verify_rfc9421(lines, COMPONENTS ";keyid=\"a\";created=17", "").problem, "key id");
    assert_contains(verify_rfc9421(lines, COMPONENTS ";keyid=\"a;b, c\"", "").problem, "created");
    assert_contains(
        verify_rfc9421("\"@method\": POST\n", "(\"@method\");keyid=\"a;b, c\";created=17", "").problem,
        "does not cover \"@target-uri\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_path_and_the_authority_come_from_the_url),
        CASE(a_contracts_variable_wins_only_in_its_own_templates),
        CASE(a_form_is_sorted_and_decoded_and_json_is_refused),
        CASE(a_digest_is_of_the_raw_or_the_minified_body),
        CASE(a_time_is_written_in_its_zone_and_read_back),
        CASE(a_senders_time_may_be_in_another_zone),
        CASE(a_header_cannot_stand_in_for_the_body),
        CASE(rfc9421_follows_the_senders_signature_input),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
