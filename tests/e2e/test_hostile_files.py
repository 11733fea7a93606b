"""Files that are made to hang kontrak or to use up its memory. Each must give a result, or a refusal with a place."""

import json
import os
import re

from support import KONTRAK, Response, Skip, each, every_report
from support.bench import own_check
from support.hostile import MIB, is_sanitized, start_capped

HEAD = "kontrak: 1\nbase_url: http://127.0.0.1:1\n"
API = "openapi: 3.1.0\npaths: {/a: {post: {requestBody: {content: {application/json: {schema: %s}}}, responses: {'201': {}}}}}\n"


def capped(bench, *words):
    """Runs kontrak in 1 GiB and 60 s of CPU."""
    return start_capped(bench, *words, shell="ulimit -t 60").finish()


def skip_if_sanitized():
    if is_sanitized():
        raise Skip("this is about caps on memory and time, which ASan cannot keep to")


def lines(pattern, count, start=0):
    return "".join(pattern.replace("@", str(i)).replace("^", str(i - 1)) + "\n" for i in range(start, count))


def save(bench, name, text):
    return bench.write(name, text.encode())


def assert_ends(outcome, name, cause):
    """With no cause it must succeed."""
    if cause:
        assert re.match(rf"{re.escape(name)}:\d+:\d+: ", outcome.refuses(cause).stderr)
    else:
        outcome.exits(0)


def as_schema(bench, name):
    return capped(bench, "validate", bench.contract("http://127.0.0.1:1", own_check(
        f"- {{send: {{path: /}}, expect: {{schema: {name}}}}}")))


READERS = {
    "contract": lambda bench, name: capped(bench, "validate", name),
    "schema": as_schema,
    "OpenAPI": lambda bench, name: capped(bench, "init", "--openapi", name),
}
DOCUMENTS = {
    "alias bomb": ("a.yaml", lambda: "x-0: &a0 [x, x]\n" + lines("x-@: &a@ [*a^, *a^]", 60, 1), "what aliases stand for"),
    "merge bomb": ("a.yaml", lambda: "x-0: &a0 {a: 1}\n" + lines("x-@: &a@ {<<: [*a^, *a^]}", 60, 1), "what aliases stand for"),
    "long alias": ("a.yaml", lambda: f"x-0: &a {'x' * MIB}\nx-1: [{'*a, ' * 100000}]", "MiB of text"),
    "cycle": ("a.yaml", lambda: "x-0: &a {<<: *a}", "inside its own anchor"),
    "deep aliases": ("a.yaml", lambda: "x-0: &a0 []\n" + lines("x-@: &a@ [*a^]", 500, 1), "nested deeper"),
    "deep flow": ("a.yaml", lambda: "[" * MIB, "nested deeper"),
    "deep block": ("a.yaml", lambda: "- " * MIB, "nested deeper"),
    "deep JSON": ("a.json", lambda: '{"a":' * MIB, "nested deeper"),
    "many JSON values": ("a.json", lambda: "[" + "{}," * 2 * MIB + "1]", "keys and values"),
    "many anchors": ("a.yaml", lambda: "x-0: [" + "&a 1, " * 200000 + "]", "anchors"),
    "many directives": ("a.yaml", lambda: lines("%TAG !t@! x", 100000) + "---\n{}", "%TAG"),
}


@each({f"{kind} as {role}": (reader, *case) for kind, case in DOCUMENTS.items() for role, reader in READERS.items()})
def test_document_is_refused_in_place(bench, case):
    reader, name, make, cause = case
    assert_ends(reader(bench, save(bench, name, make())), name, cause)


def huge(path):
    with path.open("wb") as file:
        file.truncate(4 << 30)


NO_FILES = {
    "folder": (os.mkdir, "Is a directory"),
    "pipe": (os.mkfifo, "nothing writes to it"),
    "endless": (lambda path: path.symlink_to("/dev/zero"), "larger than the limit"),
    "huge": (huge, "larger than the limit"),
}


@each({f"{kind} as {role}": (reader, *case) for kind, case in NO_FILES.items()
       for role, reader in {**READERS, "result": lambda bench, name: capped(bench, "report", name)}.items()})
def test_what_is_no_file_is_refused(bench, case):
    reader, make, cause = case
    make(bench.folder / "odd.json")
    is_drafted = reader is READERS["OpenAPI"] and make is not huge
    reader(bench, "odd.json").refuses("odd.json", "not a regular file" if is_drafted else cause)


def test_contract_may_come_from_a_slow_pipe(bench):
    script = f'(sleep 2.5; cat {save(bench, "api.yaml", HEAD)}) | "$0" validate /dev/stdin'
    assert "is valid" in bench.start("sh", "-c", script, KONTRAK).finish().exits(0).stdout


def chain(first, step, count=8):
    return f"vars:\n  v0: {first}\n" + lines(f"  v@: {step}", count, 1)


def operations(count, body="{a: '${ref}'}"):
    return "operations:\n" + lines("  op@: {request: {path: /a@, json: %s}}" % body, count)


CONTRACTS = {
    "text that multiplies": (lambda: chain("x" * 100, "${v^}" * 30), "grows past"),
    "nothing that multiplies": (lambda: chain("''", "${v^}" * 100), "grows past"),
    "lists that multiply": (lambda: chain("[1]", "[" + "'${v^}', " * 50 + "]"), "grows past"),
    "quotes that multiply": (lambda: chain('"' + "\\0" * MIB + '"', "['${v^} ', '${v^} ']"), "grows past"),
    "variables that double": (lambda: chain("x", "${v^}${v^}", 64), "levels of others"),
    "variables that deepen": (lambda: chain("x", "[" * 100 + "'${v^}'" + "]" * 100), "nested deeper"),
    "large variable used often": (lambda: chain("x" * MIB, "", 1) + "headers:\n" + lines("  H@: a${v0}", 4000), "grows past"),
    "large section handed down": (
        lambda: "lifecycle:\n  initial: [s0]\n  transitions:\n" + lines("    s^: [s@]", 500, 1) + operations(2000),
        "grows past"),
    "very many templates": (lambda: operations(1, "'" + "${ref}" * 110000 + "'"), "templates"),
    "very many template keys": (lambda: "vars:\n  k: k\n  m:\n" + lines("    ${k}@: 1", 50000), "grows past"),
    "very many variables": (lambda: "vars:\n" + lines("  v@: 1", 100000), "more than 5000 entries"),
    "very many secrets": (lambda: "secrets:\n" + lines("- s3cr3t-value-@", 5000), "more than 200 entries"),
    "many checks with many cases": (lambda: "x-cases: &cases\n" + lines("- {n: @}", 1000) + "checks:\n" + lines(
        "- {id: own.c@, cases: *cases, steps: [{send: {path: /}, expect: {status: 200}}]}", 1000), "what aliases stand for"),
    "very many blank lines": (lambda: "\n" * 8 * MIB + "auth: {bearr: x}", "unknown key"),
    "long key over many": (lambda: f"operations:\n  ? {'k' * MIB}\n  : request:\n      path: /\n      query:\n"
                           + lines("        q@: 1", 4000), None),
    "many variables": (lambda: "vars:\n  first: 1\n" + lines("  v@: ${first}", 4999), None),
    "many operations": (lambda: operations(2000), None),
    "many checks": (lambda: "checks:\n" + lines("- {id: own.c@, steps: [{send: {path: /}, expect: {status: 200}}]}", 2000), None),
    "many captures": (lambda: own_check(lines("- {send: {path: '/${ref}'}, capture: {c@: $.a}, expect: {status: 200}}", 2000)), None),
    "many keys in a body": (lambda: "x-body: &body\n" + lines("  k@: 1", 100000) + operations(1, "*body"), None),
}


@each(CONTRACTS)
def test_contract_ends(bench, case):
    skip_if_sanitized()
    make, cause = case
    assert_ends(capped(bench, "validate", save(bench, "api.yaml", HEAD + make()), "--print"), "api.yaml", cause)


def fan_out(keyword):
    return "$ref: '#/$defs/d60'\n$defs:\n  d0: {type: object}\n" + lines(
        "  d@: {%s: [{$ref: '#/$defs/d^'}, {$ref: '#/$defs/d^'}]}" % keyword, 61, 1)


SCHEMAS = {
    "fan-out": (lambda: fan_out("allOf"), None),
    "many references": (lambda: "$defs:\n" + lines("  d@: {}", 50000) + "allOf:\n" + lines("- $ref: '#/$defs/d@'", 50000), None),
    "many anchors": (lambda: "allOf:\n" + lines("- {$anchor: a@}", 50000), "to load"),
    "long name over many": (lambda: f"properties:\n  ? {'k' * MIB}\n  : allOf:\n" + lines("    - {}", 10000), "to load"),
    "large patterns": (lambda: "allOf:\n" + lines("- pattern: '(ab@){1000}'", 20000), "to load"),
    "long chain": (lambda: "$ref: '#/$defs/d9999'\n$defs:\n  d0: {}\n" + lines("  d@: {$ref: '#/$defs/d^'}", 10000, 1), "in a row"),
}


@each(SCHEMAS)
def test_schema_ends(bench, case):
    make, cause = case
    assert_ends(as_schema(bench, save(bench, "s.yaml", make())), "s.yaml", cause)


def test_answer_against_a_fan_out_is_no_pass(bench):
    save(bench, "s.yaml", fan_out("allOf"))
    contract = bench.contract(bench.serve().url, own_check("- {send: {path: /}, expect: {schema: s.yaml}}"))
    outcome = capped(bench, "run", contract, "--only", "own.check", "--report", "result.json").exits(3)
    assert "within the limits" in outcome.check("own.check")["message"]


def components(step, count):
    return (API % f"{{$ref: '#/components/schemas/d{count - 1}'}}" + "components:\n  schemas:\n    d0: {type: string}\n"
            + lines(f"    d@: {step}".replace("PREVIOUS", "{$ref: '#/components/schemas/d^'}"), count, 1))


POST = "{post: {requestBody: {content: {application/json: {schema: {type: object}}}}, responses: {'201': {}}}}"
PARAMETERS = "x-a:\n  post:\n    responses: {'201': {}}\n    parameters:\n"
PARAMETER = "    - {name: p@, in: query, required: true}"
APIS = {
    "fan-out in place": (lambda: components("{allOf: [PREVIOUS, PREVIOUS]}", 60), None),
    "fan-out of members": (lambda: components("{required: [a, b], properties: {a: PREVIOUS, b: PREVIOUS}}", 60), None),
    "many members": (lambda: API % "{$ref: '#/x-a'}" + "x-a:\n  required:\n" + lines("  - p@", 10000)
                     + "  properties:\n" + lines("    p@: {type: string}", 10000), None),
    "many paths": (lambda: "openapi: 3.1.0\npaths:\n" + lines(f"  /a@: {POST}\n  /a@/{{id}}: {{get: {{}}}}", 3000), None),
    "very many paths": (lambda: "openapi: 3.1.0\npaths:\n" + lines("  /a@: {get: {}}", 50000), "to draft from"),
    "very many parameters": (
        lambda: "openapi: 3.1.0\npaths: {/a: {$ref: '#/x-a'}}\n" + PARAMETERS + lines(PARAMETER, 30000), "to draft from"),
    "many parameters on many paths": (lambda: "openapi: 3.1.0\npaths:\n" + lines("  /a@: {$ref: '#/x-a'}", 5000)
                                      + PARAMETERS + lines(PARAMETER, 500), "to draft from"),
}


@each(APIS)
def test_draft_ends(bench, case):
    skip_if_sanitized()
    make, cause = case
    assert_ends(capped(bench, "init", "--openapi", save(bench, "a.yaml", make())), "a.yaml", cause)


def result(**fields):
    return json.dumps({"kontrak": 1, "verdict": "fail", "checks": [{"id": "a.b", "verdict": "fail"}], **fields})


def failures(count, **fields):
    return [{"id": f"a.c{i}", "verdict": "fail", "evidence": [i + 1], **fields} for i in range(count)]


RESULTS = {
    "deep": (lambda: result(notes="@").replace('"@"', "[" * MIB), "nested deeper"),
    "very many values": (lambda: result(notes="@").replace('"@"', "[" + "{}," * 3 * MIB + "1]"), "keys and values"),
    "very many notes": (lambda: result(notes=[""] * MIB), "notes has more than"),
    "one large exchange for all": (
        lambda: result(checks=failures(5000, evidence=[1]), exchanges=[{"id": 1, "curl": "x" * MIB}]), "would repeat"),
    "long id on many": (lambda: result(checks=failures(1, id="a" * MIB, evidence=[*range(1, 5000)])), "would repeat"),
    "exchanges out of order": (lambda: result(exchanges=[{"id": 2}, {"id": 1}]), "exchanges[1]"),
    "exchange that a merge would number twice": (lambda: result(exchanges=[{"id": 0}]), "exchanges[0]"),
    "many of everything": (lambda: result(
        shard={"index": 1, "count": 2}, checks=failures(10000, required=True), notes=[str(i) for i in range(10000)],
        exchanges=[{"id": i + 1} for i in range(10000)],
        checklist=[{"id": f"i{i}", "checks": [f"a.c{i}"]} for i in range(10000)]), None),
}


@each(RESULTS)
def test_result_ends(bench, case):
    make, cause = case
    outcome = capped(bench, "report", save(bench, "saved.json", make()), *every_report("out"))
    if cause:
        outcome.refuses("saved.json", cause)
    else:
        assert "10000 failed" in outcome.exits(1).stdout


def test_report_that_outgrows_memory_is_refused_and_costs_no_other(bench):
    skip_if_sanitized()
    exchanges = [{"id": i + 1, "request": {"method": "GET", "url": "http://h/?" + "a&" * 1000}} for i in range(20000)]
    saved = save(bench, "saved.json", result(checks=failures(1), exchanges=exchanges))
    capped(bench, "report", saved, "--report", "out.har", "--report", "out.md").refuses("out.har", "too large to render")
    assert [file.name for file in bench.folder.iterdir() if file.name.startswith(("out.", ".kontrak"))] == ["out.md"]


def test_template_that_grows_during_the_run_is_no_pass(bench):
    server = bench.serve(Response(body=json.dumps({"a": "x" * MIB}).encode()))
    outcome = bench.scenario(server.url, f"""
        - {{send: {{path: /}}, capture: {{a: $.a}}}}
        - {{send: {{path: /, body: '{"${a}" * 40}'}}, expect: {{status: 200}}}}""").exits(3)
    assert "grows past" in outcome.check("own.check")["message"] and len(server.requests) == 1
