"""The target's text in a command."""

from support import each, reply

PROBE = """
    limits: {settle: 1s, quiet: 20ms}
    operations:
      pay:
        request: {path: /payments, json: {reference: "${ref}"}}
        capture: {place: {header: Location}, tags: $.tags}
        effects: {command: [sh, -c, 'touch ran; echo 1', sh, "WORD"], count: $}
    """


def audit(bench, word, payment_id, location="/here"):
    server = bench.serve(reply({"id": payment_id, "tags": ["a"]}, 201, {"Location": location}))
    contract = bench.contract(server.url, PROBE.replace("WORD", word))
    return bench.run(contract, "--only", "idempotency.replay", "--allow-exec")


@each({
    "a quote": ("${id}", "o'clock", "/here", "o'clock"),
    "a space inside a word": ("id=${id}", "a b", "/here", "a b"),
    "a line break": ("${id}", "a\nb", "/here", "a\\nb"),
    "a letter beyond ASCII": ("${id}", "café", "/here", "café"),
    "a leading dash": ("${id}.txt", "-rf", "/here", "-rf"),
    "a negative number": ("${id}", -5, "/here", "-5"),
    "a header": ("${id} ${place}", "pay_1", "/a;b", "/a;b"),
    "a list": ("${id} ${tags}", "pay_1", "/here", '["a"]'),
})
def test_the_command_does_not_run(bench, case):
    word, payment_id, location, named = case
    run = audit(bench, word, payment_id, location).exits(3).finds({"idempotency.replay": "inconclusive"})
    assert named in run.check("idempotency.replay")["message"] and not (bench.folder / "ran").exists()


def test_a_refused_cleanup_is_left_behind(bench):
    server = bench.serve(reply({"id": "o'clock"}, 201))
    sections = PROBE.replace("effects:", "cleanup:").replace(", count: $", "").replace("WORD", "${id}")
    run = bench.run(bench.contract(server.url, sections), "--only", "idempotency.replay", "--allow-exec")
    assert run.result["left_behind"][0]["ids"] == ["o'clock"] and not (bench.folder / "ran").exists()


@each({
    "every allowed character": ("${id}", "aZ9._:@/+=-"),
    "a dash that begins no argument": ("--id=${id}", "-5"),
    "the user's own quotes": ("select '${id}'", "pay_1"),
})
def test_the_command_runs(bench, case):
    audit(bench, *case)
    assert (bench.folder / "ran").exists()
