/* Cases and conditions for a webhook sender. */
#include "generators.h"

/* Two, three and four bytes in UTF-8. Encoders differ on each: raw, escaped, or as a surrogate pair. */
static const char non_ascii[] = "\xc3\xa9\xe6\x9d\xb1\xf0\x9f\x99\x82";

static void cases_non_ascii_text(struct case_input *input)
{
    const struct value *strings = cases_free_strings(input);

    FOR_MEMBERS (string, strings) {
        const char *path = string->key->text,
                   *text = arena_printf(input->arena, "%s%s", string->value->text, non_ascii);

        case_set(input, case_add(input, "non-ASCII text in %s", path), "edits",
                 case_map_of(input, path, value_string(input->arena, text)));
    }
}

static void cases_sender_retries(struct case_input *input)
{
    if (value_size(value_at(input->contract, "sender.retry.max_attempts")) > 1)
        case_add(input, "a retry");
    else
        cases_none(input, NULL, "the sender promises one attempt");
}

static void cases_sender_signs_timestamp(struct case_input *input)
{
    const struct value *section = value_at(input->contract, "sender.signature");
    const struct signature *signature;
    struct error ignored = {0};

    if (section && signature_load(&signature, input->arena, section, input->variables, &ignored) == 0 &&
        signature_traits(signature).signs_timestamp)
        case_add(input, "a signed timestamp");
    else
        cases_none(input, NULL, "the sender signs no timestamp");
}

const struct generator deliveries_generators[] = {
    {"non-ascii-text", cases_non_ascii_text},
    {"sender-retries", cases_sender_retries},
    {"sender-signs-timestamp", cases_sender_signs_timestamp},
    {0},
};
