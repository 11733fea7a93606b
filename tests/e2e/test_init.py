"""kontrak init: the starter, the draft of the demo's document, and documents that cannot be drafted."""

import json
import re
import urllib.request
from collections import Counter

from support import each, reply
from support.drafts import EDITOR_LINE, check_stubs, document, draft, post

DEMO_TOKEN = "demo-token-main-7f3a9c"
THING = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}


def test_starter_validates_with_no_environment(bench):
    starter = bench.kontrak("init").exits(0).stdout
    assert starter.startswith(EDITOR_LINE) and "\nbase_url: http://127.0.0.1:" in starter
    bench.kontrak("validate", bench.write("api.yaml", starter)).exits(0)
    check_stubs(bench, starter)


@each({"once": (1, "pass"), "twice": (2, "fail")})
def test_starter_counts_effects(bench, case):
    most, verdict = case
    orders, copies = [], Counter()

    def shop(request):
        if request.method == "GET":
            return reply({"orders": orders})
        key = request.headers["Idempotency-Key"]
        copies[key] += 1
        if copies[key] <= most:
            orders.append(request.json())
        return reply({"id": key}, 201)

    starter = bench.write("api.yaml", bench.kontrak("init").exits(0).stdout)
    run = bench.run(starter, "--base-url", bench.serve(shop).url, "--only", "idempotency.replay")
    assert [check["verdict"] for check in run.checks("idempotency.replay")] == [verdict]


def draft_of_demo(bench, *faults):
    url = bench.serve_demo(*faults).url
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/openapi.json") as answer:
        bench.write("openapi.json", answer.read())
    text = bench.kontrak("init", "--openapi", "openapi.json").exits(0).stdout
    return bench.write("api.yaml", text), {"API_URL": url, "API_TOKEN": DEMO_TOKEN}


def test_draft_passes_on_the_demo(bench):
    contract, env = draft_of_demo(bench)
    run = bench.run(contract, "--strict", env=env).is_clean().exits(0)
    assert {check["subject"] for check in run.checks("idempotency.concurrent")} == {
        "create_payment", "create_refund", "create_payout", "create_quote"}
    assert run.selected() >= {"idempotency.mismatch", "idempotency.key-required", "schema.request", "schema.response",
                              "errors.envelope", "errors.not-found", "trace.request-id", "auth.required"}
    check_stubs(bench, bench.read(contract))


def test_draft_catches_the_race_of_the_demo(bench):
    contract, env = draft_of_demo(bench, "--fault", "race")
    bench.run(contract, "--only", "idempotency.concurrent", env=env).exits(1).finds({"idempotency.concurrent": "fail"})


@each({name: name for name in ("utf-8-sig", "utf-16")})
def test_encodings_and_crlf_read_like_clean_files(bench, case):
    text = json.dumps(document({"/things": {"post": post(THING)}}), indent=1)
    clean = draft(bench, text).text
    assert draft(bench, text.replace("\n", "\r\n").encode(case)).text == clean


def test_schemas_resolve_from_where_the_draft_is_saved(bench):
    bench.write("spec/parts/thing.json", json.dumps({"Body": {"content": {"application/json": {"schema": THING}}}}))
    spec = document({"/things": {"post": {**post(), "requestBody": {"$ref": "parts/thing.json#/Body"}}}})
    name = bench.write("spec/my api.json", json.dumps(spec))
    for given, saved in ((name, "api.yaml"), (bench.folder / name, "elsewhere/api.yaml")):
        text = bench.kontrak("init", "--openapi", given).exits(0).stdout
        assert "spec/parts/thing.json#/Body/content/application~1json/schema" in text
        bench.kontrak("validate", bench.write(saved, text), env={"API_URL": "http://127.0.0.1:1"}).exits(0)


def with_body(body, **components):
    return document({"/things": {"post": {**post(), "requestBody": body}}}, **components)


def with_schema(schema, **schemas):
    return document({"/things": {"post": post(schema)}}, schemas=schemas)


@each({
    "an old swagger": ({"swagger": "1.2", "paths": {}}, "must be Swagger 2.0"),
    "postman": ({"info": {"name": "A", "schema": "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"},
                 "item": []}, "kontrak init --curl FILE"),
    "other json": ({"name": "a package"}, "not an OpenAPI document"),
    "a list": ([1], "not an OpenAPI document"),
    "a later version": ({"openapi": "4.0.0"}, "3.0, 3.1 or 3.2"),
    "no paths": ({"openapi": "3.1.0", "paths": 5}, "no operation that creates something"),
    "only reads": (document({"/things": {"get": post()}}), "no operation that creates something"),
    "only a search": (document({"/search": {"post": post(status="200")}}), "--operation post_search"),
    "an upload": (with_body({"content": {"image/png": {}}}), "neither JSON nor"),
    "remote schema": (with_schema({"$ref": "http://127.0.0.1:1/thing.json"}), "is remote"),
    "remote body": (with_body({"$ref": "http://127.0.0.1:1/body.json"}), "is remote"),
    "remote path": (document({"/things": {"$ref": "http://127.0.0.1:1/path.json"}}), "is remote"),
    "missing file": (with_body({"$ref": "gone.yaml#/Body"}), "cannot read gone.yaml"),
    "folder": (with_body({"$ref": ".#/Body"}), "not a regular file"),
    "dangling": (with_body({"$ref": "#/components/requestBodies/Gone"}), "points at nothing"),
    "body loop": (with_body({"$ref": "#/components/requestBodies/A"},
                            requestBodies={"A": {"$ref": "#/components/requestBodies/A"}}), "in a loop"),
    "schema loop": (with_schema({"$ref": "#/components/schemas/A"},
                                A={"allOf": [{"$ref": "#/components/schemas/A"}]}), "in a loop"),
})
def test_document_is_refused_with_its_cause(bench, case):
    spec, cause = case
    run = bench.kontrak("init", "--openapi", bench.write("spec.json", json.dumps(spec))).refuses(cause)
    assert run.stdout == ""


def test_flags_are_checked(bench):
    spec = bench.write("spec.json", json.dumps(with_schema(THING)))
    bench.kontrak("init", "--operation", "create_thing").refuses("needs --openapi")
    bench.kontrak("init", "--openapi", "gone.json").refuses("cannot read gone.json")
    bench.kontrak("init", "--openapi", spec, "--operation", "create_thin").refuses('did you mean "create_thing"')


def test_a_broken_operation_does_not_cost_the_others(bench):
    broken = post({"$ref": "http://127.0.0.1:1/thing.json"})
    made = draft(bench, document({"/things": {"post": broken}, "/notes": {"post": post(THING)}}))
    assert made.operations == ["create_note"]
    assert made.others == [] and re.search(r"cannot be drafted.*\n#   POST /things: .* is remote", made.text)
    bench.kontrak("init", "--openapi", "spec.json", "--operation", "create_thing").refuses("is remote")


def test_text_of_the_document_stays_text(bench):
    odd = "a\nkontrak: 2\r# \"q\" '${env.HOME}' $${x} \\ \x1b[2J \x85b: \u2028c: \u202e}] z"
    body = {"name": "x", odd: [odd, "\x00", "no", "007", "1e3", "", " x", "- a", "a: b", "a #b", None], "k" * 1500: {"<<": 1}}
    operation = post(example=body, summary=odd, operationId=odd)
    operation["responses"]["201"]["content"] = {"application/json": {"schema": {"properties": {"status": {"enum": [odd, "x: y"]}}}}}
    spec = document({"/things/${tenant}/a b\n": {"post": operation}, "/x\nkontrak: 3/search": {"post": post(status="200")}})
    spec.update(info={"title": "${env.HOME}: #1"}, servers=[{"url": "https://api.example.com/${x}", "description": odd}])
    made = draft(bench, spec)
    assert not re.search("[\x00-\x09\x0b-\x1f\x85\u2028\u202e]", made.text)
    request = made.send()[0]
    assert request.target == "/%24/things/%24value/a%20b%0A"
    assert {**request.json(), "name": "x"} == body


def test_a_draft_lists_a_server_without_its_credentials(bench):
    servers = [{"url": "https://ann:pw81f3a9@api.example.com/v1?key=k77c2e0"}]
    made = draft(bench, {**document({"/things": {"post": post(example={"name": "a"})}}), "servers": servers})
    assert "#   - https://api.example.com/v1\n" in made.text and not re.search("pw81f3a9|k77c2e0", made.text)
