/* Every error that the demo gives, in one envelope. */
#include "parts.h"

struct refusal {
    int status;
    bool retryable;
    const char *code, *message;
};

static const struct refusal refusals[] = {
    [PROBLEM_MALFORMED] = {400, false, "malformed_json", "The body is not a JSON object."},
    [PROBLEM_KEY_MISSING] = {400, false, "key_missing", "A write needs an Idempotency-Key header."},
    [PROBLEM_KEY_TOO_LONG] = {400, false, "key_too_long", "The Idempotency-Key is too long."},
    [PROBLEM_UNAUTHENTICATED] = {401, false, "unauthenticated", "The token is missing, unknown or expired."},
    [PROBLEM_BAD_SIGNATURE] = {401, false, "bad_signature", "No signature fits this event."},
    [PROBLEM_BAD_TIMESTAMP] = {401, false, "bad_timestamp", "The event was not signed just now."},
    [PROBLEM_FORBIDDEN] = {403, false, "forbidden", "This token may only read."},
    [PROBLEM_NOT_FOUND] = {404, false, "not_found", "There is no such resource."},
    [PROBLEM_KEY_IN_FLIGHT] = {409, true, "key_in_flight", "A request with this key is still running."},
    [PROBLEM_WRONG_STATE] = {409, false, "wrong_state", "The resource's status does not allow that."},
    [PROBLEM_STALE_VERSION] = {409, false, "stale_version", "The resource has changed since that version."},
    [PROBLEM_KEY_REUSED] = {422, false, "key_reused", "This key was used for another request."},
    [PROBLEM_INVALID] = {422, false, "invalid_field", "A field is not valid."},
    [PROBLEM_LIMITED] = {429, true, "rate_limited", "The quota for this second is used up."},
    [PROBLEM_INTERNAL] = {500, true, "internal_error", "The request failed and changed nothing."},
    [PROBLEM_DEPENDENCY] = {502, true, "dependency_failed",
                            "A provider did not respond. Send the request again."},
    [PROBLEM_STOPPING] = {503, true, "stopping", "The server is stopping."},
};

static const char stack_trace[] = "Traceback (most recent call last):\n"
                                  "  File \"/srv/payments/api.py\", line 41, in parse_body\n"
                                  "    return json.loads(request.body)\n"
                                  "json.decoder.JSONDecodeError: Expecting value";

static struct refusal refusal_for(const struct call *call, enum problem problem)
{
    bool malformed = problem == PROBLEM_MALFORMED, not_found = problem == PROBLEM_NOT_FOUND;
    struct refusal refusal = refusals[problem];
    const char *authorization = demo_header(call, "Authorization");

    if (malformed && faulty(call, FAULT_MALFORMED_500))
        refusal = refusals[PROBLEM_INTERNAL];
    if (malformed && faulty(call, FAULT_ERROR_IN_SUCCESS))
        refusal.status = 200;
    if (malformed && faulty(call, FAULT_STACK_TRACE))
        refusal.message = stack_trace;
    if (not_found && faulty(call, FAULT_UNKNOWN_ID_422))
        refusal = refusals[PROBLEM_INVALID];
    if (not_found && faulty(call, FAULT_NO_MESSAGE))
        refusal.message = NULL;
    if ((malformed || not_found) && faulty(call, FAULT_VAGUE_CODE))
        refusal.code = "bad_request";
    if (authorization && faulty(call, FAULT_TOKEN_ECHOED))
        refusal.message = arena_printf(call->arena, "Refused for %s.", authorization);
    return refusal;
}

static struct response envelope(const struct call *call, struct refusal refusal)
{
    const char *id = faulty(call, FAULT_TWO_REQUEST_IDS) ? demo_new_id(call, "req") : call->request_id;
    json_t *body =
        json_pack("{s:{s:s, s:s*, s:b, s:s}}", "error", "code", refusal.code, "message", refusal.message,
                  "retryable", refusal.retryable || faulty(call, FAULT_ALWAYS_RETRYABLE), "request_id", id);

    return (struct response){.status = refusal.status, .body = body};
}

struct response demo_refuse(const struct call *call, enum problem problem)
{
    return envelope(call, refusal_for(call, problem));
}

struct response demo_invalid(const struct call *call, const char *message)
{
    struct refusal refusal = refusals[PROBLEM_INVALID];

    refusal.message = message;
    return envelope(call, refusal);
}
