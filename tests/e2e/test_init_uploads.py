"""kontrak init: multipart bodies, from a document and from a curl command."""

import json
import re

from support import ROOT, each, reply
from support.drafts import TEXT, document, draft, draft_of_curl, loaded, post
from support.server import parts_of

BINARY = {"type": "string", "format": "binary"}
REF = re.compile(rb"[A-Za-z0-9]{20}")


def upload(schema, **media):
    body = {"content": {"multipart/form-data": {"schema": schema, **media}}}
    return document({"/scans": {"post": post(requestBody=body)}})


def first_parts(made):
    return parts_of(made.send()[0])


@each({
    "3.0": (BINARY, {"encoding": {"page": {"contentType": "image/png, image/gif"}}}, "image/png"),
    "3.1": ({"contentMediaType": "application/pdf"}, {}, "application/pdf"),
    "several": ({"type": "array", "items": BINARY}, {"encoding": {"page": {"contentType": "image/*"}}}, "application/octet-stream"),
})
def test_document(bench, case):
    page, media, media_type = case
    schema = {"required": ["page"], "properties": {"back": BINARY, "page": page, "title": TEXT}}
    made = draft(bench, upload(schema, **media))
    assert made.variables == ["API_URL", "API_FILE_PAGE"] and "request_schema" not in made.text
    title, file = first_parts(made)
    assert title[0] == "title" and REF.fullmatch(title[3])
    assert file == ("page", "upload.bin", media_type, b"a file")


def test_swagger(bench):
    parameters = [{"name": "name", "in": "formData", "required": True, **TEXT}, {"name": "file", "in": "formData", "type": "file"}]
    made = draft(bench, {"swagger": "2.0", "paths": {"/scans": {"post": post(parameters=parameters)}}})
    assert [part[:2] for part in first_parts(made)] == [("name", None), ("file", "upload.bin")]


def test_an_object_is_sent_as_json(bench):
    example = {"meta": {"reference": "a", "idempotency_key": "k1", "price": "${5}", "site": "https://shop.example.com/"}}
    made = draft(bench, upload({"properties": {"meta": {"type": "object"}, "file": BINARY}}, example=example))
    meta = json.loads(first_parts(made)[0][3])
    assert REF.fullmatch(meta["reference"].encode()) and len(meta["idempotency_key"]) == 36
    assert (meta["price"], meta["site"]) == ("${5}", "https://example.invalid/")


def test_parts_that_are_not_named(bench):
    bench.kontrak("init", "--openapi", bench.write("a.json", json.dumps(upload({})))).refuses("does not name the parts")


@each({"bash": "bash", "cmd": "cmd"})
def test_chromium(bench, case):
    bench.write("scan.txt", "another file of that name")
    made = draft_of_curl(bench, (ROOT / f"tests/fixtures/curl/chromium-multipart.{case}.txt").read_bytes())
    title, file = first_parts(made)
    assert title[0] == "title" and REF.fullmatch(title[3])
    assert file == ("scan", "upload.bin", "text/plain", b"a file")


def test_curl(bench):
    bench.write("page.png", "pixels")
    made = draft_of_curl(bench, """curl api.test/scans -F page=@page.png -F 'back=@"/path/to/file";type=image/gif' \\
        -F name=a -F password=Zq8vK2mP9xL4 --form-string 'to=@ann; x'""")
    assert made.variables == ["API_URL", "API_BODY_PASSWORD", "API_FILE_BACK"] and "Zq8v" not in made.text
    assert first_parts(made)[1:] == [("password", None, "text/plain", b"value"), ("to", None, "text/plain", b"@ann; x"),
                                     ("page", "page.png", "image/png", b"pixels"), ("back", "upload.bin", "image/gif", b"a file")]


@each({"one name twice": ("-F a=1 -F a=2", "two parts have one name"), "two bodies": ("-F a=1 -d b=2", "both -F and -d")})
def test_curl_is_refused(bench, case):
    bench.kontrak("init", "--curl", bench.write("a.txt", f"curl api.test/scans {case[0]}")).refuses(case[1])


def test_try_names_the_file_and_finds_a_probe(bench):
    scans = []

    def answer(request):
        if request.method == "GET":
            return reply(scans) if request.target.partition("?")[0] == "/scans" else reply({}, 404)
        title, page = parts_of(request)
        assert page == ("page", "page.txt", "text/plain", b"words")
        scans.append({"id": f"s{len(scans)}", "title": title[3].decode()})
        return reply(scans[-1], 201)

    bench.write("page.txt", "words")
    command = bench.write("request.txt", f"curl {bench.serve(answer).url}/scans -F title=a -F page=@page.txt")
    run = bench.kontrak("init", "--curl", command, "--try").exits(0)
    assert "with the file page.txt" in run.stderr
    loaded(bench, run.stdout).has("id: $.id")
    assert "\n    effects:" in run.stdout
