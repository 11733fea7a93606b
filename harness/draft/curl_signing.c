/* A signature in a curl command holds for that one request, so the draft signs anew. */
#include "curl_parts.h"

#include <string.h>

static const char aws_scheme[] = "AWS4-HMAC-SHA256 ";

enum signing curl_signing(const struct curl_command *command)
{
    const char *authorization = curl_header(command, "Authorization");

    if (command->sigv4 || (authorization && strncmp(authorization, aws_scheme, strlen(aws_scheme)) == 0))
        return SIGNING_AWS;
    return signing_by_headers(command->arena, command->headers);
}

/* The piece at that index, or NULL if it is absent or empty. */
static const char *piece_of(struct arena *arena, const char *text, const char *separators, size_t index)
{
    char *rest = text ? arena_strdup(arena, text) : NULL;
    const char *piece = strsep(&rest, separators);

    for (size_t i = 0; i < index; i++)
        piece = strsep(&rest, separators);
    return piece && *piece ? piece : NULL;
}

static const char *text_after(const char *text, const char *sign)
{
    const char *found = text ? strstr(text, sign) : NULL;

    return found ? found + strlen(sign) : NULL;
}

static const struct value *given_or_variable(struct curl_draft *curl, const char *given, const char *name,
                                             const char *meaning)
{
    struct arena *arena = curl->draft->arena;

    if (given && (text_is_header_name(given) || mark_name(arena, given)))
        return value_string(arena, given);
    return value_string(arena, curl_variable(curl, name, meaning, NULL));
}

/* From --aws-sigv4 aws:amz:REGION:SERVICE -u KEY:SECRET, or from Credential=KEY/DATE/REGION/SERVICE/. */
const struct value *curl_sigv4_auth(struct curl_draft *curl, const struct curl_command *command)
{
    struct arena *arena = command->arena;
    const char *credential = text_after(curl_header(command, "Authorization"), "Credential=");
    const char *scope = command->sigv4 ? command->sigv4 : credential, *separator = command->sigv4 ? ":" : "/";
    const char *key = piece_of(arena, command->sigv4 ? command->user : credential, separator, 0);
    const char *secret = command->sigv4 ? piece_of(arena, command->user, ":", 1) : NULL;
    const char *access_key = curl_variable(curl, "AWS_ACCESS_KEY_ID", "the access key's id", key);
    const char *secret_key = curl_secret(curl, "AWS_SECRET_ACCESS_KEY", "the secret access key", secret);
    const struct value *region =
        given_or_variable(curl, piece_of(arena, scope, separator, 2), "AWS_REGION", MEANING_OF_AWS_REGION);
    const struct value *service = given_or_variable(curl, piece_of(arena, scope, separator, 3), "AWS_SERVICE",
                                                    "the service's signing name, such as execute-api");

    return sigv4_auth(arena, value_string(arena, access_key), value_string(arena, secret_key), region,
                      service);
}

const char *curl_signing_algorithm(const struct curl_command *command)
{
    return piece_of(command->arena, text_after(curl_header(command, "Signature-Input"), ";alg=\""), "\"", 0);
}
