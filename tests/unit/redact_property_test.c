#include "../support/property.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"
#include "kontrak/secrets/redact.h"

#include <string.h>

/* Its core is in no text that any_text() makes, and no escaping but base64 changes it. */
struct secret {
    const char *core, *text;
    struct secrets *known;
};

static struct secret any_secret(void)
{
    struct secret secret = {.core = arena_printf(test_arena, "9%sQ", any_word("kmnpqrKMNPQR234", 10))};
    const char *before = any_text(3), *after = any_text(3);

    secret.text = arena_printf(test_arena, "%s%s%s", before, secret.core, after);
    secret.known = secrets_new(test_arena);
    secrets_add(secret.known, bytes_of(secret.text));
    return secret;
}

static const char *redacted(struct secret secret, const char *text)
{
    return secrets_redact(test_arena, secret.known, bytes_of(text)).data;
}

/* The layers are named from the outside in. */
static const char *encoded(const char *text, const char *layers)
{
    struct buffer out = buffer_new(test_arena);

    if (!*layers)
        return text;

    struct bytes inner = bytes_of(encoded(text, layers + 1));

    if (*layers == 'b')
        return any_below(2) ? base64_encode(test_arena, inner) : base64url_encode(test_arena, inner);
    (*layers == '%' ? percent_encode : json_escape)(&out, inner);
    return out.data;
}

PROPERTY(a_secret_is_found_and_hidden_under_layers_of_encoding, 2000)
{
    static const char *const layerings[] = {"",   "j",  "%",  "b",   "jj",  "j%",  "jb",  "%%", "%j",
                                            "%b", "b%", "bj", "jjj", "jj%", "jjb", "j%b", "jb%"};
    struct secret secret = any_secret();
    const char *before = any_text(8), *after = any_text(8);
    const char *text = encoded(arena_printf(test_arena, "%s%s%s", before, secret.text, after),
                               layerings[any_below(COUNT_OF(layerings))]);

    assert_true(secrets_found_in(secret.known, bytes_of(text)));
    assert_contains(redacted(secret, text), "[redacted]");
    assert_null(strstr(redacted(secret, text), secret.core));
    assert_int_equal(secrets_exposure(secret.known, bytes_of(redacted(secret, text))), EXPOSURE_NONE);
}

PROPERTY(text_without_the_secret_is_unchanged, 1000)
{
    struct secret secret = any_secret();
    const char *text = arena_printf(test_arena, "%s%.6s", any_text(40), secret.core);

    assert_string_equal(redacted(secret, text), text);
    assert_false(secrets_found_in(secret.known, bytes_of(text)));
}

PROPERTY(no_cut_leaves_the_start_of_a_secret, 1000)
{
    struct secret secret = any_secret();
    const char *text = arena_printf(test_arena, "%s%s and more", any_text(8), secret.text);
    json_t *shown = secrets_json_string(secret.known, bytes_of(text), any_below(strlen(text)));
    bool has_start = strchr(json_string_value(shown), *secret.core);

    json_decref(shown);
    assert_false(has_start);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY_CASE(a_secret_is_found_and_hidden_under_layers_of_encoding),
        PROPERTY_CASE(text_without_the_secret_is_unchanged),
        PROPERTY_CASE(no_cut_leaves_the_start_of_a_secret),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
