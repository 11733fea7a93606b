"""usage: seeds.py TARGET FOLDER

Fills FOLDER with a target's first inputs, made from the project's own files, and writes FOLDER.dict.
"""

import codecs
import hashlib
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CUT = "\n====\n"
TREE = '{a: [1, 2.50, {b: x, c: [null, true]}], b: {c: "${a}", d: "ab.c"}, name: "é${b.d}", data: [{id: 1}, {id: a}]}'
EVENT = ("{order_id: o1, status_code: '200', gross_amount: 10.00,"
         " notificationItems: [{NotificationRequestItem: {pspReference: p1}}]}")
SECRET = "5ec2e75ec2e7a1b2c3d4e5f60718293a4b5c6d7e8f9000112233445566778899"
TOKEN_URLS = ["a.test/bot12:AB-CD/send", "hooks.a.test/catch/12/abc/", "a.test/webhook/Zq8vK2mP9xL4", "a.test/key/Zq8vK2mP9xL4",
              "a.test/forms/eyJhIjoxfQ.eyJiIjoyfQ./a", "a.test/intents/pi_3MtwBwLkdIwHu7ix28a3tqPa/b", "a.test/a?qWmZxKpLrTvBnHsDfGjYcUaE"]
PUNCTUATION = [CUT, "&a ", "*a", "<<: ", "${", "${env.WORD}", "other.yaml", "other.yaml#/", "\\u0000", "\\u001b",
               "\\ud83d\\ude00", "<evil", "1e999", "-1", "9223372036854775807", "null", "true", "[]", "{}"]


def files(*patterns):
    return [file.read_text() for pattern in patterns for file in sorted(ROOT.glob(pattern))]


def literals(*patterns):
    """The strings in C sources, with neighbours joined."""
    string = r'"((?:[^"\\\n]|\\.)*)"'
    runs = [run[0] for text in files(*patterns) for run in re.finditer(rf"(?<!')(?:{string}\s*)+", text)]
    joined = {"".join(re.findall(string, run)) for run in runs}
    # Of the escapes that C has, Python's bytes lack only \u.
    texts = (re.sub(r"\\u([0-9a-f]{4})|\\.", lambda it: chr(int(it[1], 16)) if it[1] else it[0], text) for text in joined)
    return sorted(codecs.escape_decode(text)[0].decode(errors="ignore") for text in texts)


def examples(*patterns):
    return [block for text in files(*patterns) for block in re.findall(r"```ya?ml\n(.*?)```", text, re.S)]


def contracts():
    whole = files("scenarios/examples/*.yaml", "tests/e2e/contracts/*.yaml", "harness/d*/*.yaml")
    whole += [text for text in literals("tests/unit/contract_test.c") if ":" in text] + examples("docs/*.md")
    for text in whole:
        text = re.sub(r"env\.(\w+)", lambda name: "env.URL" if name[1].endswith("URL") else "env.WORD", text)
        yield text if "kontrak: 1" in text else "kontrak: 1\nbase_url: http://127.0.0.1:1\n" + text
    yield files("scenarios/examples/minimal.yaml")[0] + CUT + "kontrak: 1\npreset: stripe\nvars: {a: b}"


def scripts():
    yield from (text for text in examples("docs/scenarios.md") if "checks:" in text)
    steps = [text for text in literals("tests/unit/script_test.c") if text.startswith("{")]
    yield from (f"checks: [{{id: a, steps: [{re.sub(r'(?<=: )order', 'create_order', text)}]}}]" for text in steps)


def documents():
    yield from files("scenarios/presets/*", "scenarios/schemes.yaml", "tests/unit/golden/hostile.json")
    yield from literals(*(f"tests/unit/{name}_test.c" for name in ("document", "json", "form", "prometheus")))


def expressions():
    sources = literals("tests/unit/jsonpath_test.c", "tests/unit/template_test.c")
    return [text + CUT + TREE for text in sources if "$" in text]


def schemas():
    api = json.loads(files("harness/demo/openapi.json")[0])
    sources = [text for text in literals("tests/unit/schema_test.c") if ":" in text]
    sources += map(json.dumps, api["components"]["schemas"].values())
    sources += [json.dumps(json.loads(files("docs/result.schema.json")[0])), "$ref: 'other.yaml#/$defs/a'"]
    other = "$defs: {a: {properties: {a: {$ref: input.yaml}}}}"
    return [CUT.join([text, other, value]) for text in sources for value in (TREE, '[1, "a", {a: 1}]', "a@b.c", "1.5")]


def signatures():
    headers = "{Stripe-Signature: 't=1,v1=ab,v1=cd', webhook-id: a, webhook-timestamp: '1', webhook-signature: 'v1,YQ=='}"
    for name, body in re.findall(r"^([\w-]+):.*\n((?:  .*\n)+)", files("scenarios/schemes.yaml")[0], re.M):
        yield CUT.join([f"scheme: {name}\nsecret: {SECRET}", EVENT, headers])
        yield CUT.join([f"{body}  secret: {SECRET}", EVENT, "e30.eyJleHAiOjF9.YQ"])


def secrets():
    for text in literals("tests/unit/redact_test.c", "tests/unit/sensitive_test.c"):
        yield CUT.join(["s3cr3t/T0ken+é", text, "Set-Cookie"])
        yield CUT.join(["pw", text, "$.pin"])


def apis():
    api = json.loads(files("harness/demo/openapi.json")[0])
    yield json.dumps(api)
    for path, item in api["paths"].items():
        yield json.dumps({**api, "paths": {path: item}})
    yield from re.findall(r'"""\n((?:openapi|swagger):.*?)"""', files("tests/e2e/test_init_styles.py")[0], re.DOTALL)
    yield """openapi: 3.1.0
security: [{s: []}]
components: {securitySchemes: {s: {type: apiKey, in: cookie, name: s}}}
paths:
  /login: {post: {requestBody: {content: {application/json: {schema: {properties: {user: {}, password: {}}}}}}}}
  /scans:
    post:
      parameters: [{in: header, name: Signature-Input}]
      requestBody:
        content:
          multipart/form-data: {schema: {properties: {a: {format: binary}}}, example: {b: {name: c}}, encoding: {a: {contentType: d/e}}}
"""
    for schema in [text for text in literals("tests/unit/schema_test.c") if text.startswith("{") and ":" in text]:
        body = "requestBody: {content: {application/json: {schema: {required: [a], properties: {a: %s}}}}}" % schema
        yield "openapi: 3.1.0\npaths: {/a: {post: {%s, responses: {'201': {$ref: other.yaml}}}}}%s{}" % (body, CUT)


def commands():
    yield from files("tests/fixtures/curl/*.txt")
    yield from re.findall(r'"""\s*(curl .*?)"""', files("tests/e2e/test_init_curl.py")[0], re.DOTALL)
    yield from (f"curl https://{url} -d a=b" for url in TOKEN_URLS)
    yield """curl a.test/apps -H 'Host: b.test' --json '{"env": [{"name": "PASSWORD", "value": "a"}], "b": "ghp_abcd1234"}'"""
    yield "curl a.test/scans -F 'a=b;type=text/plain' -F c=@d.png --form-string e=f"
    yield "curl a.test/jobs --aws-sigv4 aws:amz:us-east-1:s3 -u a:b -d c=d"
    yield "curl a.test/jobs -H 'Authorization: AWS4-HMAC-SHA256 Credential=a/20240101/b/c/aws4_request' -d c=d"
    yield """curl a.test/jobs -H 'Signature-Input: s=("@method");alg="ed25519"' -d c=d"""
    yield "curl a.test/jobs -H 'X-SIGNATURE: a' -H 'X-PARTNER-ID: b' -H 'X-EXTERNAL-ID: 1' -d c=d"
    yield "curl a.test/refunds -u k: --json @other.yaml" + CUT + '{"amount": 5, "to": "+12025550123"}'


def shards(*parts):
    return [{**part, "shard": {"index": index, "count": len(parts)}} for index, part in enumerate(parts, 1)]


def results():
    for text in files("tests/unit/golden/*.json", "tests/fixtures/result-v1.json"):
        result = json.loads(text)
        for check in result["checks"]:
            cited = [each for each in result.get("exchanges", []) if each["id"] in check.get("evidence", [])]
            small = {**result, "checks": [check], "exchanges": cited[:2], "checklist": result.get("checklist", [])[:2]}
            yield json.dumps(small)
            yield CUT.join(map(json.dumps, [*shards(small, small), small]))

    def having(**fields):
        return {"kontrak": 1, "verdict": "pass", "checks": [{"id": "a.b", "subject": "c", "level": "must", **fields}]}

    def broken(*symptoms, **fields):
        return having(verdict="fail", findings=[{"case": "d", "message": "e", "symptoms": symptoms}], **fields)

    search = {"seed": 1, "histories": 9, "unjudged": 1, "pairs": 4}
    held = having(verdict="pass", message="it held in 9 histories, with no counter; 1 more could not be judged", search=search)
    found = broken("outcome", search={**search, "pairs": 5, "moves": "book", "move_count": 1, "saved": "found.yaml"})
    for first, second, baseline in [(broken("success"), broken("extra effect"), broken("success")),
                                    (broken("timing"), broken("timing"), broken("timing", "status 404")),
                                    (held, held, found), (held, found, found)]:
        yield CUT.join(map(json.dumps, [*shards(first, second), baseline]))


# Each target's seeds, and the sources whose short strings are its dictionary.
TARGETS = {
    "contract": (contracts, ["harness/contract/*.c", "harness/script/needs.c", "harness/sign/load.c"]),
    "curl": (commands, ["harness/draft/shell.c", "harness/draft/curl_*.c", "harness/draft/body_roles.c"]),
    "document": (documents, ["harness/data/yaml_*.c"]),
    "expression": (expressions, ["harness/data/jsonpath_*.c"]),
    "openapi": (apis, ["harness/draft/*.c", "harness/schema/keywords.c", "harness/schema/formats.c"]),
    "redact": (secrets, ["harness/secrets/*.c"]),
    "result": (results, ["harness/result/*.c", "reports/*.c"]),
    "schema": (schemas, ["harness/schema/*.c"]),
    "script": (scripts, ["harness/steps/*.c", "harness/script/*.c"]),
    "signature": (signatures, ["harness/sign/*.c"]),
}


def main(target, folder):
    make_seeds, sources = TARGETS[target]
    words = [word for word in literals(*sources) if 1 < len(word) < 24 and not re.search(r"[% ]|\.h$", word)]
    if target in ("contract", "script"):
        words += set(re.findall(r"\b[a-z_]+: ", "".join(files("scenarios/shapes/*.yaml"))))
    folder.mkdir(parents=True, exist_ok=True)
    for seed in make_seeds():
        (folder / hashlib.sha1(seed.encode()).hexdigest()).write_text(seed)
    entries = ["".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words + PUNCTUATION]
    folder.with_suffix(".dict").write_text("".join(f'"{entry}"\n' for entry in entries))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
