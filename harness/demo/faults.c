#include "faults.h"

#include "kontrak/base/suggest.h"
#include "kontrak/demo/demo.h"

#include <string.h>

const struct demo_fault demo_faults[] = {
    [FAULT_KEY_IGNORED] = {"key-ignored", "idempotency.replay",
                           "No key is remembered, so every copy of a request acts."},
    [FAULT_UNMARKED_REPLAY] = {"unmarked-replay", "idempotency.faithful",
                               "A replay lacks its marker header."},
    [FAULT_RACE] = {"race", "idempotency.concurrent", "A key is stored 1 ms after it was looked up."},
    [FAULT_BODY_IGNORED] = {"body-ignored", "idempotency.mismatch",
                            "A used key replays whatever the body is."},
    [FAULT_RAW_FINGERPRINT] = {"raw-fingerprint", "idempotency.canonical",
                               "Bodies are compared byte by byte."},
    [FAULT_KEY_TRUNCATED] = {"key-truncated", "idempotency.distinct-keys",
                             "Only the first 48 characters of a key count."},
    [FAULT_KEY_OPTIONAL] = {"key-optional", "idempotency.key-required", "A write with no key goes ahead."},
    [FAULT_KEY_UNBOUNDED] = {"key-unbounded", "idempotency.key-too-long", "A key may have any length."},
    [FAULT_SHARED_KEYS] = {"shared-keys", "idempotency.tenant-scope", "All tenants share one set of keys."},
    [FAULT_KEY_ANY_ROUTE] = {"key-any-route", "idempotency.operation-scope",
                             "A key replays its answer on other operations too."},
    [FAULT_REPLAY_BEFORE_AUTH] = {"replay-before-auth", "idempotency.replay-auth",
                                  "A used key replays with no credentials."},
    [FAULT_HANGUP_FORGETS] = {"hangup-forgets", "idempotency.lost-response",
                              "A key is dropped if its answer cannot be delivered."},
    [FAULT_KEY_STUCK] = {"key-stuck", "idempotency.after-failure", "A key stays in flight after a failure."},
    [FAULT_SHORT_MEMORY] = {"short-memory", "idempotency.retention",
                            "Keys are kept for half of the promised time."},
    [FAULT_VOLATILE_KEYS] = {"volatile-keys", "idempotency.restart", "A restart loses the keys."},

    [FAULT_MALFORMED_500] = {"malformed-500", "errors.malformed", "Broken JSON gets a 500."},
    [FAULT_UNKNOWN_ID_422] = {"unknown-id-422", "errors.not-found", "An unknown id gets a 422."},
    [FAULT_NO_MESSAGE] = {"no-message", "errors.envelope", "A 404 has no message."},
    [FAULT_VAGUE_CODE] = {"vague-code", "errors.consistent", "A 400 and a 404 share one error code."},
    [FAULT_ERROR_IN_SUCCESS] = {"error-in-success", "errors.not-in-success",
                                "A write that succeeded carries an error code."},
    [FAULT_ALWAYS_RETRYABLE] = {"always-retryable", "errors.retryable",
                                "Every error claims that a retry may help."},
    [FAULT_STACK_TRACE] = {"stack-trace", "errors.no-internals", "Broken JSON gets a stack trace."},

    [FAULT_ANY_CURRENCY] = {"any-currency", "schema.request", "A currency outside the enum is accepted."},
    [FAULT_BOOKED_UNCHECKED] = {"booked-unchecked", "schema.request",
                                "An invalid request is refused, but booked."},
    [FAULT_LOCAL_TIME] = {"local-time", "schema.response", "created_at is no RFC 3339 time."},
    [FAULT_LOOSE_SCHEMA] = {"loose-schema", "schema.explicit",
                            "The contract's schemas leave the states open."},

    [FAULT_ANY_TOKEN] = {"any-token", "auth.required", "A token that was never issued is accepted."},
    [FAULT_EXPIRY_IGNORED] = {"expiry-ignored", "auth.required", "An expired token is accepted."},
    [FAULT_SCOPE_IGNORED] = {"scope-ignored", "auth.scope", "A read-only token may write."},
    [FAULT_SHARED_RESOURCES] = {"shared-resources", "auth.isolation",
                                "A tenant can read another's payments and payouts."},
    [FAULT_LONG_TOKENS] = {"long-tokens", "auth.short-lived", "A token is good for a day."},
    [FAULT_TOKEN_ECHOED] = {"token-echoed", "auth.no-echo", "An error quotes the Authorization header."},

    [FAULT_NO_REQUEST_ID] = {"no-request-id", "trace.request-id", "A successful read has no request id."},
    [FAULT_ONE_REQUEST_ID] = {"one-request-id", "trace.unique", "Every answer has the same request id."},
    [FAULT_TWO_REQUEST_IDS] = {"two-request-ids", "trace.matches",
                               "An error's body and header give different request ids."},
    [FAULT_NO_TRACE_ID] = {"no-trace-id", "trace.trace-id", "An error has no trace id."},

    [FAULT_NO_LIMIT] = {"no-limit", "rate.enforced", "Nothing is throttled."},
    [FAULT_LOOSE_LIMIT] = {"loose-limit", "rate.quota", "125 requests a second are admitted, not 50."},
    [FAULT_NO_RETRY_AFTER] = {"no-retry-after", "rate.retry-after", "A 429 does not say when to return."},
    [FAULT_LOCKOUT] = {"lockout", "rate.recovers",
                       "A 429 asks for a wait of 1 s, but the block lasts longer."},
    [FAULT_LIMIT_AFTER_WRITE] = {"limit-after-write", "rate.no-effect",
                                 "A request is carried out and then refused."},
    [FAULT_STORED_429] = {"stored-429", "rate.key-survives", "A 429 is stored as the key's answer."},
    [FAULT_SHARED_LIMIT] = {"shared-limit", "rate.isolation", "All tenants share one quota."},

    [FAULT_BORN_PROCESSING] = {"born-processing", "lifecycle.initial",
                               "A new payment is already processing."},
    [FAULT_SUCCESS_REVERTS] = {"success-reverts", "lifecycle.transitions",
                               "A payment that succeeded is canceled a moment later."},
    [FAULT_NEVER_SETTLES] = {"never-settles", "lifecycle.settles", "A payment stays in processing."},
    [FAULT_FROZEN_VERSION] = {"frozen-version", "lifecycle.version",
                              "A change of state leaves the version as it was."},
    [FAULT_WRONG_PAYMENT] = {"wrong-payment", "lifecycle.readable",
                             "A read answers with the id of another payment."},
    [FAULT_LATE_CANCEL] = {"late-cancel", "lifecycle.actions", "A payment that succeeded can be canceled."},
    [FAULT_VERSION_IGNORED] = {"version-ignored", "lifecycle.stale-update",
                               "An update goes ahead whatever version it names."},

    [FAULT_FAILURE_HIDDEN] = {"failure-hidden", "rollback.status",
                              "A payout that failed part-way shows as completed."},
    [FAULT_FEE_KEPT] = {"fee-kept", "rollback.compensates", "Compensation leaves one step standing."},
    [FAULT_UNDO_TOGGLES] = {"undo-toggles", "rollback.compensates",
                            "A second compensation applies the steps again."},
    [FAULT_SUCCESS_UNDONE] = {"success-undone", "rollback.spares-success",
                              "Compensation undoes a payout that succeeded."},

    [FAULT_EVENTS_DROPPED] = {"events-dropped", "receiver.accepts",
                              "Events are acknowledged and thrown away."},
    [FAULT_UNSIGNED_APPLIED] = {"unsigned-applied", "receiver.forged",
                                "An event with no signature gets a 401, but takes effect."},
    [FAULT_SIGNATURE_PREFIX] = {"signature-prefix", "receiver.forged",
                                "The start of a signature passes for the whole."},
    [FAULT_FORGED_200] = {"forged-200", "receiver.forged-status",
                          "A forged event is dropped, but gets a 200."},
    [FAULT_STATUS_TRUSTED] = {"status-trusted", "receiver.unsigned-state",
                              "The Midtrans route believes a status that is not signed."},
    [FAULT_STALE_ACCEPTED] = {"stale-accepted", "receiver.stale", "A timestamp may be of any age."},
    [FAULT_FUTURE_ACCEPTED] = {"future-accepted", "receiver.future", "A timestamp may lie in the future."},
    [FAULT_RESERIALIZED] = {"reserialized", "receiver.raw-body",
                            "The signature is checked over re-encoded JSON."},
    [FAULT_FIRST_SIGNATURE] = {"first-signature", "receiver.rotation",
                               "Only the first signature of a list is tried."},
    [FAULT_DEDUPE_BY_TIME] = {"dedupe-by-time", "receiver.duplicate",
                              "An event with a new timestamp counts as a new event."},
    [FAULT_EVENT_RACE] = {"event-race", "receiver.concurrent",
                          "An event id is stored 1 ms after it was looked up."},
    [FAULT_FORGED_REMEMBERED] = {"forged-remembered", "receiver.poison", "A forged event uses up its id."},
    [FAULT_TEXT_VERSIONS] = {"text-versions", "receiver.out-of-order",
                             "Versions are compared as text, so 10 comes before 9."},
    [FAULT_LAST_EVENT_WINS] = {"last-event-wins", "receiver.out-of-order",
                               "The state is that of the event that came last."},
    [FAULT_FINAL_MOVES] = {"final-moves", "receiver.final-stays",
                           "A later event moves an order out of its final state."},
    [FAULT_FAILED_REMEMBERED] = {"failed-remembered", "receiver.after-failure",
                                 "An event whose handling failed uses up its id."},
    [FAULT_STRICT_EVENTS] = {"strict-events", "receiver.tolerant", "An unknown type of event is refused."},

    [FAULT_COUNT] = {0},
};

int demo_fault_named(enum fault *out, struct arena *arena, const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
        if (strcmp(name, demo_faults[fault].name) == 0) {
            *out = fault;
            return 0;
        }
        suggestion_offer(&suggestion, demo_faults[fault].name);
    }
    return error_set(err, "unknown fault \"%s\"%s", name, suggestion_hint(arena, &suggestion));
}
