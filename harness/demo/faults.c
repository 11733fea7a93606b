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
                             "A key replays its response on other operations too."},
    [FAULT_REPLAY_BEFORE_AUTH] = {"replay-before-auth", "idempotency.replay-auth",
                                  "A used key replays with no credentials."},
    [FAULT_HANGUP_FORGETS] = {"hangup-forgets", "idempotency.lost-response",
                              "A key is dropped if its response cannot be delivered."},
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
    [FAULT_ONE_REQUEST_ID] = {"one-request-id", "trace.unique", "Every response has the same request id."},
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
    [FAULT_STORED_429] = {"stored-429", "rate.key-survives", "A 429 is stored as the key's response."},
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

    [FAULT_NO_WEBHOOKS] = {"no-webhooks", "sender.delivers", "No webhook is sent."},
    [FAULT_RETRY_UNSIGNED] = {"retry-unsigned", "sender.signature",
                              "Only a webhook's first attempt is signed."},
    [FAULT_EVENT_UNDATED] = {"event-undated", "sender.envelope", "An event has no timestamp."},
    [FAULT_DROP_NOT_RETRIED] = {"drop-not-retried", "sender.retries",
                                "A webhook whose connection drops is given up."},
    [FAULT_ID_PER_ATTEMPT] = {"id-per-attempt", "sender.stable-id", "Each attempt of an event has a new id."},
    [FAULT_WEBHOOK_NO_WAIT] = {"webhook-no-wait", "sender.backoff", "A webhook is sent again at once."},
    [FAULT_WEBHOOK_OVERRUN] = {"webhook-overrun", "sender.bounded",
                               "A webhook is tried eight times, not four."},
    [FAULT_ONLY_200_ACCEPTED] = {"only-200-accepted", "sender.stops",
                                 "A webhook that gets a 202 or a 204 is sent again."},
    [FAULT_REDIRECT_FOLLOWED] = {"redirect-followed", "sender.no-redirect", "A webhook follows a 302."},
    [FAULT_EVENT_GOES_BACK] = {"event-goes-back", "sender.history",
                               "The event of a payment's success says pending."},

    [FAULT_CLIENT_NEW_KEY] = {"client-new-key", "client.key", "Each attempt has a new key."},
    [FAULT_CLIENT_NEW_BODY] = {"client-new-body", "client.same-body",
                               "The reference holds the number of the attempt."},
    [FAULT_CLIENT_DROP_FATAL] = {"client-drop-fatal", "client.retries",
                                 "The client gives up when a connection drops."},
    [FAULT_CLIENT_BLIND] = {"client-blind", "client.no-blind-retry", "The client repeats any refused call."},
    [FAULT_CLIENT_EARLY] = {"client-early", "client.retry-after", "The client ignores Retry-After."},
    [FAULT_CLIENT_NO_WAIT] = {"client-no-wait", "client.backoff", "The client tries again at once."},
    [FAULT_CLIENT_FLAT_WAIT] = {"client-flat-wait", "client.backoff-grows",
                                "The client always waits 400 ms."},
    [FAULT_CLIENT_NO_JITTER] = {"client-no-jitter", "client.jitter",
                                "The client's waits are the same in every run."},
    [FAULT_CLIENT_OVERRUN] = {"client-overrun", "client.bounded", "The client tries eight times, not four."},
    [FAULT_CLIENT_EXITS_0] = {"client-exits-0", "client.exit-status", "The client exits 0 when it gives up."},
    [FAULT_CLIENT_PATIENT] = {"client-patient", "client.timeout",
                              "The client waits 30 s for a response, not 1 s."},
    [FAULT_CLIENT_NO_ID] = {"client-no-id", "client.request-id",
                            "The client gives up without naming the request."},
    [FAULT_CLIENT_LEAKS] = {"client-leaks", "client.no-secret-leak", "The client prints its token."},
    [FAULT_CLIENT_OLD_TOKEN] = {"client-old-token", "client.token-refresh",
                                "The client gets no new token after a 401."},

    [FAULT_ERRORS_UNLOGGED] = {"errors-unlogged", "logs.request-id", "A refused request is not logged."},
    [FAULT_REPLAYS_UNLOGGED] = {"replays-unlogged", "logs.signals", "A replayed key is not logged."},
    [FAULT_TOKEN_LOGGED] = {"token-logged", "logs.no-secrets", "The Authorization header is logged."},
    [FAULT_RETRIES_UNCOUNTED] = {"retries-uncounted", "metrics.signals",
                                 "A webhook's retries are not counted."},

    [FAULT_COUNT] = {0},
};

static int turn_on(bool *flags, struct arena *arena, const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
        if (strcmp(name, demo_faults[fault].name) == 0) {
            flags[fault] = true;
            return 0;
        }
        suggestion_offer(&suggestion, demo_faults[fault].name);
    }
    return error_set(err, "unknown fault \"%s\"%s", name, suggestion_hint(arena, &suggestion));
}

int demo_faults_turn_on(bool *flags, struct arena *arena, const char *const *names, size_t count,
                        struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (turn_on(flags, arena, names[i], err) < 0)
            return -1;
    return 0;
}
