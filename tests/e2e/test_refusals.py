"""A refusal's outcome may not take in a success, or every crash."""

from support import each

BASE = "operations: {pay: {request: {path: /pay}}}\nrate_limit: {operation: pay, limit: 1, window: 1s}\nerrors: {code: $.code}"


def validate(bench, layer):
    return bench.kontrak("validate", bench.contract("http://127.0.0.1:8080", BASE), bench.write("layer.yaml", layer))


@each({
    "a class": ("idempotency: {mismatch: 2xx}", "layer.yaml:1:25: idempotency.mismatch has 2xx", "such as 422"),
    "in a list": ("errors: {invalid: [400, 200]}", "layer.yaml:1:25: errors.invalid has 200", "a success"),
    "the long form": ("errors: {malformed: {status: 5xx}}", "errors.malformed has 5xx", "a crash"),
    "in an operation": ("operations: {pay: {idempotency: {missing: 201}}}", "operations.pay.idempotency.missing has 201"),
    "in flight": ("idempotency: {in_flight: 2xx}", "idempotency.in_flight has 2xx"),
    "limited": ("rate_limit: {limited: 200}", "rate_limit.limited has 200", "{status: 200, json:"),
})
def test_it_is_a_file_error_that_gives_the_edit(bench, case):
    layer, *words = case
    validate(bench, layer).refuses(*words)


@each({
    "a code": "idempotency: {mismatch: {status: 2xx, code: key_reused}}",
    "json": "errors: {invalid: {status: 200, json: {$.ok: false}}}",
    "headers": "errors: {not_found: {status: 5xx, headers: {X-Error: unknown}}}",
    "one 5xx status": "rate_limit: {limited: 503}",
    "accepted, while in flight": "idempotency: {in_flight: 202}",
    "no refusal": "errors: {when: [200, 5xx]}\nidempotency: {replay: 200}",
})
def test_it_is_allowed(bench, layer):
    validate(bench, layer).exits(0)
