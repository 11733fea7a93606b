/* A secret, and the text before and after it. In no spelling may it come through, nor undeclared as the value
 * of a pair. */
#include "fuzzing.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"
#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/redact.h"

#include <string.h>

static void check_hidden(struct arena *arena, const struct secrets *secrets, struct bytes spelling,
                         const struct bytes parts[INPUT_PARTS])
{
    struct buffer text = buffer_new(arena);

    /* The spaces keep a half-written escape beside it from giving the spelling another meaning. */
    buffer_add(&text, parts[1].data, parts[1].length);
    buffer_add_char(&text, ' ');
    buffer_add(&text, spelling.data, spelling.length);
    buffer_add_char(&text, ' ');
    buffer_add(&text, parts[2].data, parts[2].length);
    REQUIRE(secrets_exposure(secrets, buffer_bytes(&text)) ==
            (secret_is_distinctive(parts[0]) ? EXPOSURE_CERTAIN : EXPOSURE_POSSIBLE));

    struct bytes redacted = secrets_redact(arena, secrets, buffer_bytes(&text));

    /* The mark itself may spell a part of a secret that has a bracket. */
    if (secret_is_distinctive(parts[0]) && !memchr(parts[0].data, '[', parts[0].length) &&
        !memchr(parts[0].data, ']', parts[0].length))
        REQUIRE(!bytes_contain(redacted, parts[0]));
}

/* With nothing declared, so that only names can hide a value. */
static void check_named(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    struct secrets *secrets = secrets_new(arena);
    struct buffer value = buffer_new(arena);

    json_escape(&value, parts[1]);

    const char *pair = arena_printf(arena, "{\"name\": \"token\", \"value\": \"head %s tail\"}", value.data);
    struct bytes redacted = secrets_redact(arena, secrets, bytes_of(pair));

    REQUIRE(!bytes_contain(redacted, bytes_of("head")) && !bytes_contain(redacted, bytes_of("tail")));
    secrets_learn_text(secrets, parts[1]);
    secrets_redact_header(arena, secrets, parts[2].data, parts[1], parts[1].length);
    secrets_redact_compared(arena, secrets, parts[2].data, parts[1].data);
}

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    struct secrets *secrets = secrets_new(arena);
    struct buffer percent = buffer_new(arena), json = buffer_new(arena);

    check_named(arena, parts);
    secrets_add(secrets, parts[0]);
    json_decref(secrets_json_string(secrets, parts[1], parts[2].length));
    if (parts[0].length == 0)
        return;
    percent_encode(&percent, parts[0]);
    json_escape(&json, parts[0]);
    check_hidden(arena, secrets, parts[0], parts);
    check_hidden(arena, secrets, buffer_bytes(&percent), parts);
    check_hidden(arena, secrets, buffer_bytes(&json), parts);
    check_hidden(arena, secrets, bytes_of(base64_encode(arena, parts[0])), parts);
}
