"""The README and docs/: the tutorial runs as written, every contract loads, and every link leads somewhere."""

import os
import re
import shutil
from collections import Counter
from textwrap import indent
from urllib.parse import unquote

from support import KONTRAK, ROOT, each

PAGES = {str(page.relative_to(ROOT)): page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PIPELINES = "docs/ci.md"  # test_ci_guide.py runs its YAML


def blocks(page):
    return [(language, text) for _, language, text in FENCE.findall(page.read_text())]


def commands(session):
    """Each command of a console block, with the output shown under it."""
    return [part.partition("\n")[::2] for part in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]


def fits(shown, printed):
    """A line that is only … stands for any lines, and a … within a line for any part of it."""
    lines = ["(?:.*\n)*?" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n" for line in shown.splitlines()]
    return re.fullmatch("".join(lines), printed + "\n" if printed and not printed.endswith("\n") else printed)


def test_tutorial_runs_as_written(bench):
    port = str(bench.reserve_port())
    shutil.copy(ROOT / "docs/orders.py", bench.folder)
    env = {"PATH": f"{KONTRAK.parent}:{os.environ['PATH']}"}
    contract, exports, status, server = "", "", 0, None
    for language, text in blocks(ROOT / "docs/tutorial.md"):
        text = text.replace("8080", port)
        if language == "yaml":
            contract += text
            bench.write("api.yaml", contract)
            continue
        assert language == "console", f"this test would not run:\n{text}"
        for command, shown in commands(text):
            if command.startswith("python3 "):
                if server:
                    server.stop()
                server = bench.start(*command.split())
                printed = server.output_through("\n")
            else:
                run = bench.start("sh", "-c", f"{exports}(exit {status}); {command}", env=env).finish()
                printed, status = run.stdout, run.status
                assert status == 0 or "FAIL" in shown, f"{command} exited with {status}"
                exports += f"{command}\n" if command.startswith("export ") else ""
            assert fits(shown, printed), f"$ {command}\nshown:\n{shown}printed:\n{printed}"
    assert "idempotency.concurrent" in bench.read("audit.html")


def test_readme_shows_what_the_demo_prints(bench):
    ((command, shown),) = [pair for language, text in blocks(PAGES["README.md"]) if language == "console" for pair in commands(text)]
    excerpt = "…\n" + re.sub(r"\d+ effects", "… effects", shown) + "…"
    assert fits(excerpt, bench.kontrak(*command.split()[1:]).exits(1).stdout)


def test_readme_counts_the_checks(bench):
    contract = bench.write("api.yaml", blocks(PAGES["README.md"])[0][1])
    plan = bench.kontrak("run", contract, "--dry-run", env={"API_TOKEN": "any"}).exits(0).stdout
    running, skipped = map(int, re.search(r"(\d+) would run, and (\d+) be skipped", plan).groups())
    assert f"turn on {running} of the {running + skipped} checks" in prose(PAGES["README.md"])


BASE = """
kontrak: 1
base_url: http://127.0.0.1:8080
operations:
  create_order:
    request: {path: /orders, json: {reference: "${ref}", notify_url: "${callback_url}"}}
    actions: {cancel: {request: {path: "/orders/${id}/cancel"}, from: [pending], to: canceled}}
receiver:
  path: /webhooks
  signature: {scheme: x-signature, secret: any}
  sequence: [sent, paid]
  event: {json: {id: "${event_id}"}}
  effects: {path: "/events/${event_id}", count: $.count}
"""
PUBLIC_KEY = """\
-----BEGIN PUBLIC KEY-----
MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEUoIp9jL0suqeGUZi8V3BDffWvugj
psn7EX4MgjwvYuRDQ9w/FgU3Pc8Pa77fQPZz3VnYjdg696zZ0sObzlkYzg==
-----END PUBLIC KEY-----
"""
# A fragment that starts with one of these keys belongs inside a section of BASE.
OPERATION = ("operations", "create_order")
PARENTS = {"effects": OPERATION, "request_schema": OPERATION, "signature": ("receiver",)}


def nested(fragment):
    for parent in reversed(PARENTS.get(re.search(r"^ *([\w-]+):", fragment, re.MULTILINE)[1], ())):
        fragment = f"{parent}:\n{indent(fragment, '  ')}"
    return fragment


@each({f"{name}:{number}": text for name, page in PAGES.items() if name != PIPELINES
       for number, (language, text) in enumerate(blocks(page), 1) if language == "yaml"})
def test_contract_loads(bench, text):
    env = {name: "http://127.0.0.1:8080" if name.endswith("URL") else "c2VjcmV0IG9mIGEgdGVzdA=="
           for name in re.findall(r"\$\{env\.(\w+)\}", text)}
    (bench.folder / "keys").mkdir()
    bench.write("keys/sendgrid.pem", PUBLIC_KEY)
    bench.write("openapi.yaml", "openapi: 3.1.0\ncomponents: {schemas: {Payment: {type: object}}}")
    if re.search("^kontrak:", text, re.MULTILINE):
        files = [bench.write("whole.yaml", text)]
    else:
        files = [bench.write("base.yaml", BASE), bench.write("fragment.yaml", nested(text))]
    bench.kontrak("validate", *files, env=env).exits(0)


def test_no_block_escapes(bench):
    for name, page in PAGES.items():
        assert not re.search("^ *(```|~~~)", FENCE.sub("", page.read_text()), re.MULTILINE), f"{name} has an odd fence"
        for language, text in blocks(page):
            assert language in ("yaml", "sh", "console", "text", "json"), f"{name} has a block marked {language!r}"
            assert language == "yaml" or not re.search("^kontrak: 1", text, re.MULTILINE), f"{name} has an unmarked contract"


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them of headings."""
    slugs = Counter(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
                    for title in re.findall("^#+ (.*)", prose(page), re.MULTILINE))
    return {f"{slug}-{number}" if number else slug for slug, count in slugs.items() for number in range(count)}


def links(page):
    """Each relative link's file and anchor."""
    for inline, attribute in re.findall(r'\]\(([^)\s]+)|(?:src|href)="([^"]+)"', re.sub("`[^`\n]*`", "", prose(page))):
        path, _, anchor = unquote(inline or attribute).partition("#")
        if not re.match(r"\w+:", path):
            yield (page.parent / path).resolve() if path else page, anchor


def test_links_resolve(bench):
    found = [(name, file, anchor) for name, page in PAGES.items() for file, anchor in links(page)]
    assert any(anchor for _, _, anchor in found)
    broken = [f"{name}: {file}#{anchor}" for name, file, anchor in found
              if not (file.is_relative_to(ROOT) and file.exists()) or (anchor and anchor not in anchors(file))]
    assert not broken, "\n".join(broken)


def test_readme_leads_to_every_page(bench):
    unlisted = set(PAGES.values()) - {file for file, _ in links(PAGES["README.md"])} - {PAGES["README.md"]}
    assert not unlisted, unlisted
