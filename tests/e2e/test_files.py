"""Contract files: wrong ones, ones as editors save them, and the examples."""

import codecs
import re

from support import each
from support.bench import own_check

GOOD_CHECK = own_check("- {send: {path: /, json: {city: Málaga}}, expect: {status: 200}}")


# Each case is the file's text from line 3, the line and column of the mistake, and words of the cause.
@each({
    "near miss": ("operations:\n  pay:\n    request: {path: /}\n    efects: {}", 6, 5, 'did you mean "effects"'),
    "unknown top key": ("limitz: {}", 3, 1, 'did you mean "limits"'),
    "repeated key": ("name: one\nname: two", 4, 1, "name"),
    "bad duration": ("limits:\n  timeout: soon", 4, 12, "duration"),
    "wrong type": ("limits:\n  duplicates: [1]", 4, 15, "duplicates"),
    "unset variable": ("headers:\n  X-Shop: ${shop}", 4, 11, "shop"),
    "unset environment": ("auth:\n  bearer: ${env.NOT_SET}", 4, 11, "NOT_SET"),
    "bad JSONPath": ("request_id: $.a[", 3, None, ""),
    "unquoted template": ("headers: {X-Ref: ${ref}}", 3, None, "quot"),
    "tab": ("limits:\n\ttimeout: 1s", 4, 1, ""),
    "unknown scheme": ("receiver:\n  path: /\n  event: {json: {}}\n  signature:\n    secret: abcdef\n    scheme: strpe",
                       8, 13, 'did you mean "stripe"'),
})
def test_mistake_is_shown_in_place(bench, case):
    text, line, column, cause = case
    server = bench.serve()
    contract = bench.contract(server.url, text, GOOD_CHECK)
    for command in ("validate", "run"):
        heading, shown, caret = bench.kontrak(command, contract).refuses(cause).stderr.splitlines()[:3]
        place = re.match(rf"api\.yaml:{line}:(\d+): \S", heading)
        assert place and column in (None, int(place[1])), heading
        source = text.splitlines()[line - 3]
        assert shown.endswith(source.strip()) and caret.endswith("^")
        assert len(shown) - len(caret) == len(source) - int(place[1]), "the caret is under another column"
    assert server.requests == []


def test_check_that_expects_nothing_is_refused(bench):
    server = bench.serve()
    bench.scenario(server.url, "- send: {path: /}").refuses("api.yaml:", "expect")
    assert server.requests == []


def test_mistake_in_a_later_file_names_that_file(bench):
    contract = bench.contract(bench.serve().url, GOOD_CHECK)
    bench.run(contract, bench.write("staging.yaml", "kontrak: 1\nlimitz: {}\n")).refuses("staging.yaml:2:1: ")


@each({"empty": b"", "a list": b"- kontrak\n", "binary": bytes(range(256))})
def test_file_that_is_no_contract_is_refused(bench, content):
    bench.run(bench.write("api.yaml", content)).refuses("api.yaml")


@each({
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
})
def test_saved_file_works_like_a_clean_one(bench, save):
    server = bench.serve()
    clean = bench.read(bench.contract(server.url, GOOD_CHECK))
    bench.run(bench.write("saved.yaml", save(clean))).exits(0)
    assert server.requests[0].json() == {"city": "Málaga"}

    wrong = bench.write("wrong.yaml", save("kontrak: 1\nlimitz: {}\n"))
    bench.kontrak("validate", wrong).refuses("wrong.yaml:2:1: ", "limitz: {}\n")


# Each case is a file's name and bytes, the line and column of the slip, and words of the cause.
@each({
    "curly quotes": ("a.yaml", "kontrak: 1\nheaders:\n  X-Shop: “one”\n".encode(), "3:11", "curly quotes"),
    "curly quotes in flow": ("a.yaml", "kontrak: 1\nheaders: {‘X-Shop’: one}\n".encode(), "2:11", "curly quotes"),
    "NBSP as indentation": ("a.yaml", "kontrak: 1\nvars:\n\xa0\xa0a: b\n".encode(), "3:1", "non-breaking"),
    "NBSP after a key": ("a.yaml", "kontrak: 1\nvars:\n  a:\xa0b\n".encode(), "3:3", "non-breaking"),
    "NBSP after a later key": ("a.yaml", "kontrak: 1\nname:\xa0b\nvars: {}\n".encode(), "2:6", "non-breaking"),
    "NBSP after the first key": ("a.yaml", "kontrak:\xa01\r\nname: b\r\n".encode(), "1:9", "non-breaking"),
    "Markdown fence": ("a.yaml", b"```yaml\nkontrak: 1\n```\n", "1:1", "Markdown fence"),
    "NBSP after a value": ("a.yaml", "kontrak: 1\nvars: {a: 5\xa0}\n".encode(), "2:11", "non-breaking"),
    "zero-width space": ("a.yaml", "kontrak: 1\nname\u200b: b\n".encode(), "2:1", "zero-width"),
    "Latin-1": ("a.yaml", "kontrak: 1\nname: Málaga\n".encode("latin-1"), "2:9", "save the file as UTF-8"),
    "UTF-16 with no BOM": ("a.yaml", "kontrak: 1\n".encode("utf-16-le"), "1:2", "byte order mark"),
    "UTF-32": ("a.yaml", "kontrak: 1\n".encode("utf-32"), "1:1", "save the file as UTF-8"),
    "two documents": ("a.yaml", b"kontrak: 1\n---\nkontrak: 1\n", "3:1", "a second YAML document"),
    "JSON in Latin-1": ("a.json", '{"name": "Málaga"}'.encode("latin-1"), "1:12", "save the file as UTF-8"),
    "JSON in UTF-16 with no BOM": ("a.json", "{}".encode("utf-16-be"), "1:1", "byte order mark"),
    "JSON with a comment": ("a.json", b'{"kontrak": 1, // one\n"name": "a"}', "1:16", "not JSON"),
    "JSON with a last comma": ("a.json", b'{"kontrak": 1,\n}', "2:1", "not JSON"),
    "JSON with a last comma in a list": ("a.json", b'{"require": ["a", ]}', "1:19", "not JSON"),
    "JSON with single quotes": ("a.json", b"{'kontrak': 1}", "1:2", "not JSON"),
    "JSON with curly quotes": ("a.json", "{“kontrak”: 1}".encode(), "1:2", "not JSON"),
    "JSON with an NBSP": ("a.json", '{"kontrak":\xa01}'.encode(), "1:12", "not JSON"),
    "two JSON documents": ("a.json", b'{"kontrak": 1}\n{}', "2:1", "end of file expected"),
    "JSON that was cut off": ("a.json", b'{"kontrak": 1, "name": "a', "1:26", "premature end"),
})
def test_slip_in_saving_is_named(bench, case):
    name, content, place, cause = case
    bench.kontrak("validate", bench.write(name, content)).refuses(f"{name}:{place}: ", cause)


def test_quoted_typography_reaches_the_wire(bench):
    server = bench.serve()
    bench.scenario(server.url, "- {send: {path: /, json: ['“a”', '\xa0', 10\xa0€, say “b”]}, expect: {status: 200}}").exits(0)
    assert server.requests[0].json() == ["“a”", "\xa0", "10\xa0€", "say “b”"]


def test_anchors_merge_and_x_keys_are_ignored(bench):
    server = bench.serve()
    top = "x-common: &common {X-One: a, X-Two: b}\nheaders: {<<: *common, X-Two: c}"
    bench.run(bench.contract(server.url, top, GOOD_CHECK)).exits(0)
    assert [server.requests[0].headers[name] for name in ("X-One", "X-Two")] == ["a", "c"]
