"""Every report format, as the programs that read it see it."""

import base64
import html
import json
import os
import re
import xml.etree.ElementTree as xml
from datetime import datetime
from urllib.parse import quote, quote_plus

from support import KONTRAK, Response, Skip, each, every_report, reply
from support.bench import REPORT_FORMATS, own_check

EVERY_REPORT = every_report("report")
ON_GITHUB = {"GITHUB_ACTIONS": "true"}
FAILING = "- {send: {path: /}, expect: {json: {$.echo: nothing}}}"


def tool(bench, *words):
    return bench.start(*words).finish().exits(0).stdout


def markdown_tree(bench):
    """By GitHub's own parser."""
    extensions = [word for name in ("table", "autolink", "strikethrough") for word in ("-e", name)]
    page = tool(bench, "cmark-gfm", "--unsafe", *extensions, "report.md")
    return xml.fromstring(f"<body>{page.replace('<br>', '<br/>')}</body>")


def commands(output):
    return [line for line in output.split("\n") if line.lstrip().startswith("::")]


def assert_fields(value, /, **types):
    assert {name: isinstance(value.get(name), kind) for name, kind in types.items()} == dict.fromkeys(types, True)
    assert all(name in types or name in ("comment", "postData") or name.startswith("_") for name in value)


def har_entries(bench):
    """Asserts what HAR 1.2 requires."""
    log = json.loads(bench.read("report.har"))["log"]
    assert_fields(log, version=str, creator=dict, pages=list, entries=list)
    assert_fields(log["creator"], name=str, version=str)
    assert log["version"] == "1.2"
    message = dict(httpVersion=str, cookies=list, headers=list, headersSize=int, bodySize=int)
    for entry in log["entries"]:
        request, response, timings = entry["request"], entry["response"], entry["timings"]
        assert_fields(entry, startedDateTime=str, time=float, request=dict, response=dict, cache=dict, timings=dict)
        assert_fields(request, method=str, url=str, queryString=list, **message)
        assert_fields(response, status=int, statusText=str, content=dict, redirectURL=str, **message)
        assert_fields(response["content"], size=int, mimeType=str, text=str)
        assert_fields(timings, send=float, wait=float, receive=int)
        if "postData" in request:
            assert_fields(request["postData"], mimeType=str, text=str)
        for pair in (*request["queryString"], *request["headers"], *response["headers"], *response["cookies"]):
            assert_fields(pair, name=str, value=str)
        assert min(timings.values()) >= 0 and abs(sum(timings.values()) - entry["time"]) < 1e-6
        assert datetime.fromisoformat(entry["startedDateTime"]).tzinfo and re.match("https?://", request["url"])
    return log["entries"]


def test_formats_agree_on_the_demo(bench):
    run = bench.kontrak("demo", "--fault", "race", "--only", "idempotency.concurrent", "--only", "sender.signature",
                        "--report", "result.json", *EVERY_REPORT, env=ON_GITHUB).exits(1)
    failed = [check for check in run.result["checks"] if check["verdict"] == "fail"]
    tool(bench, "xmllint", "--noout", "report.xml")
    assert len(xml.fromstring(bench.read("report.xml")).findall(".//failure")) == len(failed)
    assert len(commands(run.stdout)) == len(failed)

    page = markdown_tree(bench)
    assert "FAIL" in page[0].text and len(page.find("table/tbody")) == 20 and len(page.findall("h4")) == len(failed)

    exchanges = run.result["exchanges"]
    assert "arrival" in {exchange["role"] for exchange in exchanges}
    assert [(entry["request"]["url"], entry["response"]["content"]["text"]) for entry in har_entries(bench)] == [
        (exchange["request"]["url"], exchange["response"]["body"]) for exchange in exchanges]


def test_har_has_a_lost_connection_but_no_command(bench):
    operation = "operations: {pay: {request: {path: /pay, json: {}}, effects: {command: [echo, '0'], count: $}}}"
    contract = bench.contract(bench.serve(reply({"id": "a"}, 201)).url, operation, "limits: {settle: 100ms}")
    run = bench.run(contract, "--only", "idempotency.replay", "--allow-exec", *EVERY_REPORT)
    methods = [exchange["request"]["method"] for exchange in run.result["exchanges"]]
    assert set(methods) == {"POST", "EXEC"}
    assert [entry["request"]["method"] for entry in har_entries(bench)] == ["POST"] * methods.count("POST")

    bench.scenario(f"http://127.0.0.1:{bench.reserve_port()}", FAILING, *EVERY_REPORT).exits(3)
    response = har_entries(bench)[-1]["response"]
    assert response["status"] == 0 and response["_error"]


def test_annotation_points_at_the_contract_only_on_github(bench):
    contract = bench.contract(bench.serve().url, own_check(FAILING), name="specs/a,b.yaml")
    line = bench.read(contract).splitlines().index("  - id: own.check") + 1
    (command,) = commands(bench.run(contract, "--only", "own.check", env=ON_GITHUB).exits(1).stdout)
    assert command.startswith(f"::error file=specs/a%2Cb.yaml,line={line},title=FAIL own.check::")
    assert commands(bench.run(contract, "--only", "own.check").exits(1).stdout) == []


# Each has the word EVIL wherever it would do harm.
@each({
    "markup": '<img src=EVIL onerror="EVIL"><script>EVIL</script></details></code><!-- &lt;EVIL',
    "cdata": "]]><EVIL/><![CDATA[ <?EVIL?>",
    "controls": "\x00\x01\x08\x7f\x85\u2028\u202eEVIL\ufffe\r",
    "terminal escapes": "\x1b[2JEVIL\x1b]0;EVIL\x07\x9b31m",
    "invalid UTF-8": "\udcff\udcc3(EVIL\udced\udca0\udc80\udcf0\udc9f",
    "tables": "| EVIL \\| EVIL \\\\| EVIL |\n| --- | --- |\n# EVIL",
    "links": "[EVIL](http://EVIL.test) ![a](EVIL) www.EVIL.test a@EVIL.test @EVIL #1 :EVIL: **EVIL** $EVIL$",
    "backticks": "`EVIL`` \n```\n@EVIL\n~~~\n" + "`" * 90 + " @EVIL `",
    "workflow commands": "\n::error::EVIL\r::stop-commands::EVIL %0A::error::EVIL ##[error]EVIL",
    "shell quoting": "'\"; EVIL $(EVIL) `EVIL` \\",
})
def test_hostile_text_stays_text(bench, text):
    server = bench.serve(Response(200, text.encode(errors="surrogateescape")))
    # A contract's own text may be a partner's too.
    written = json.dumps(re.sub("[\x00\udc80-\udcff]", "", text))
    name = json.dumps(" ".join(re.findall("[ -~]+", text)))
    top = f"name: {name}\nattestations: {{release-1: {{by: us, evidence: {written}}}}}"
    steps = "- {send: {path: /}, expect: {body: nothing}}"
    run = bench.scenario(server.url, steps, *EVERY_REPORT, top=top, env=ON_GITHUB).exits(1)

    for output in (run.stdout, bench.read("report.xml"), bench.read("report.md")):
        assert "EVIL" in output and not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u202e]|##\[", output)
    (command,) = commands(run.stdout)
    assert re.fullmatch(r"::error file=api.yaml,line=\d+,title=FAIL own.check::([^%]|%25|%0A[a-z]+: )+", command)

    tool(bench, "xmllint", "--noout", "report.xml")
    assert {element.tag for element in xml.fromstring(bench.read("report.xml")).iter()} == {
        "testsuites", "testsuite", "testcase", "failure", "skipped", "system-out"}

    page = markdown_tree(bench)
    assert [len(page.findall(f".//{tag}")) for tag in ("a", "img", "h1", "h2", "h4", "pre")] == [0, 0, 0, 1, 1, 2]
    assert "EVIL" in "".join(page.find("table/tbody")[12][2].itertext())
    for code in page.iter("code"):
        code.text = ""
    assert not re.search(r"[@#:$<`|*\[]\S*EVIL|#1", "".join(page.itertext()))

    (entry,) = har_entries(bench)
    assert entry["response"]["content"]["text"] == run.result["exchanges"][0]["response"]["body"]


SECRET = 'Zq7hunter/2+ "é" Xw9sauce?>'
SECRET_FORMS = [SECRET, base64.b64encode(SECRET.encode()).decode(), base64.urlsafe_b64encode(SECRET.encode()).decode(),
                quote(SECRET, safe=""), quote_plus(SECRET), json.dumps(SECRET)[1:-1].replace("/", "\\/")]


def assert_no_secret(bench, run):
    outputs = {name: html.unescape(bench.read(f"report.{name}")) for name in REPORT_FORMATS}
    for name, output in {**outputs, "terminal": run.stdout, "errors": run.stderr}.items():
        for form in SECRET_FORMS:
            assert form[:8] not in output and form[-8:] not in output, f"{form} is in {name}"
    return outputs


def test_no_form_of_a_secret_is_in_any_format(bench):
    echo = " ".join(["visible", *SECRET_FORMS])
    headers = [("X-Echo", " ".join(SECRET_FORMS[1:])), ("Location", f"/?key={SECRET_FORMS[3]}")]
    server = bench.serve(Response(200, echo.encode(), headers))
    steps = """
        - send: {path: /, query: {key: "${env.SECRET}"}, headers: {Cookie: "a=${env.SECRET}"}, json: ["${env.SECRET}"]}
          expect: {body: nothing}
    """
    top = """
        name: "Of ${env.SECRET}"
        auth: {basic: {user: ana, password: "${env.SECRET}"}}
    """
    run = bench.scenario(server.url, steps, *EVERY_REPORT, top=top, env={"SECRET": SECRET, **ON_GITHUB}).exits(1)
    for output in (*assert_no_secret(bench, run).values(), run.stdout):
        assert "visible [redacted]" in output
        assert server.requests[0].headers["Authorization"].split()[1] not in output


@each({str(index): form for index, form in enumerate(SECRET_FORMS)})
def test_a_cut_leaves_no_part_of_a_secret(bench, form):
    """Each body is the secret again and again, so any cut, wherever it is made, falls inside one."""
    server = bench.serve(lambda request: Response(200, ("x" * len(request.target) + f" {form}" * 4000).encode()))
    checks = [{"id": f"own.{shift}", "steps": [{"send": {"path": "/" + "a" * shift}, "expect": {"body": "nothing"}}]}
              for shift in (0, 7, 14)]
    contract = bench.contract(server.url, 'secrets: ["${env.SECRET}"]', f"checks: {json.dumps(checks)}")
    run = bench.run(contract, "--only", "own.*", *EVERY_REPORT, env={"SECRET": SECRET, **ON_GITHUB}).exits(1)
    assert [exchange["response"]["truncated"] for exchange in run.result["exchanges"]] == [True] * 3
    assert_no_secret(bench, run)


TOKEN = "tk_8Hq2Lm4Zx9Rw"


@each({
    "plain": {"path": "/orders"},
    "url": {"method": "DELETE", "path": "/a/../it's/[1-2]/{a,b}", "query": {"q": "$HOME & `id` é", "key": TOKEN}},
    "headers": {"path": "/", "headers": {"X-Odd": "it's \"$(id)\" \\ ##[a] <b>", "X-Empty": "", "Accept": "text/csv"}},
    "json": {"path": "/", "json": {"name": "O'Hara \"é\" $HOME\n```", "token": TOKEN}},
    "form": {"method": "PUT", "path": "/", "form": {"a": {"b": "1&2=%"}}},
    "file name": {"path": "/", "body": "@api.yaml"},
    "controls": {"method": "PATCH", "path": "/", "body": f"-%s\\n'\x1b[0m\r\n\u202e]]>{TOKEN}\n\n"},
    "empty body": {"method": "POST", "path": "/", "body": ""},
})
def test_curl_line_sends_the_same_request(bench, request):
    server = bench.serve()
    steps = f"- {json.dumps({'send': request, 'expect': {'status': 418}})}"
    run = bench.scenario(server.url, steps, *EVERY_REPORT, top=f"auth: {{bearer: {TOKEN}}}").exits(1)
    line = run.result["exchanges"][0]["curl"]
    assert f"again: {line}\n" in xml.fromstring(bench.read("report.xml")).find(".//failure").text
    assert markdown_tree(bench).find("details/pre/code").text == f"{line}\n"
    assert TOKEN not in line

    tool(bench, "sh", "-c", line.replace("[redacted]", TOKEN))
    first, again = [(sent.method, sent.target, sorted(sent.headers.items()), sent.body) for sent in server.requests]
    assert again == first, f"{again} is not {first}"


@each({extension: extension for extension in REPORT_FORMATS})
def test_report_is_written_whole_or_not_at_all(bench, extension):
    name = bench.write(f"out/report.{extension}", "the old report")
    contract = bench.contract(bench.serve().url, own_check(FAILING))
    # No file may pass 512 bytes, but the terminal report goes into a pipe.
    script = '(trap "" XFSZ; ulimit -f 1; "$@"; echo "exit $?") 2>&1 | cat'
    output = tool(bench, "sh", "-c", script, "sh", KONTRAK, "run", contract, "--only", "own.check", "--report", name)
    assert f"cannot write the report {name}: File too large" in output and output.endswith("exit 2\n")
    assert os.listdir(bench.folder / "out") == [f"report.{extension}"] and bench.read(name) == "the old report"


@each({"no folder": "absent/r.md", "a folder": "taken.har", "under a file": "api.yaml/r.xml", "read-only": "locked/r.json"})
def test_unwritable_path_is_refused_before_anything_is_sent(bench, path):
    if path.startswith("locked") and os.geteuid() == 0:
        raise Skip("root may write anywhere")
    (bench.folder / "taken.har").mkdir()
    (bench.folder / "locked").mkdir(0o500)
    server = bench.serve()
    run = bench.scenario(server.url, FAILING, "--report", path).refuses(f"cannot write the report {path}")
    assert server.requests == [] and run.result is None
