"""Small OpenAPI documents, and the drafts that kontrak init makes of them."""

import json
import re
from dataclasses import dataclass
from typing import Any

from .bench import Bench
from .server import reply

EDITOR_LINE = "# yaml-language-server: $schema=kontrak.schema.json\n"
UPLOAD = "upload.bin"
TEXT = {"type": "string"}
STUB = re.compile(r"^( *)#(?=\w)", re.MULTILINE)


def document(paths: Any, version: str = "3.1.0", **components: Any) -> dict[str, Any]:
    return {"openapi": version, "info": {"title": "An API", "version": "1"}, "paths": paths, "components": components}


def post(schema: Any = None, example: Any = None, status: str = "201", **more: Any) -> dict[str, Any]:
    media = {key: value for key, value in (("schema", schema), ("example", example)) if value is not None}
    body = {"requestBody": {"content": {"application/json": media}}} if media else {}
    return {**body, "responses": {status: {"description": "Done."}}, **more}


def returning(operation: dict[str, Any], schema: Any) -> dict[str, Any]:
    return {**operation, "responses": {"201": {"description": "Done.", "content": {"application/json": {"schema": schema}}}}}


def environment(names: list[str], url: str = "http://127.0.0.1:1") -> dict[str, str]:
    values = {name: url if name.endswith("URL") else "value" for name in names}
    return values | {name: UPLOAD for name in names if name.startswith("API_FILE")}


def check_stubs(bench: Bench, text: str) -> None:
    uncommented, count = STUB.subn(r"\1", text)
    assert count > 0
    env = environment(re.findall(r"\$\{env\.(\w+)\}", text))
    bench.kontrak("validate", bench.write("stubs.yaml", uncommented), env=env).exits(0)


@dataclass
class Draft:
    bench: Bench
    text: str

    @property
    def variables(self) -> list[str]:
        """Those that its head names."""
        return re.findall(r"^#   ([A-Z][A-Z_0-9]+)  *(?!/)\S", self.text, re.MULTILINE)

    @property
    def operations(self) -> list[str]:
        return re.findall(r"^  (\w+):$", self.text.partition("\noperations:\n")[2], re.MULTILINE)

    @property
    def others(self) -> list[str]:
        return re.findall(r"^#   (\w+) +(?:POST|PUT) /", self.text, re.MULTILINE)

    def has(self, *lines: str) -> "Draft":
        written = [line.strip().removeprefix("- ") for line in self.text.splitlines()]
        for line in lines:
            assert line in written, f"the draft lacks {line!r}:\n{self.text}"
        return self

    def send(self) -> list[Any]:
        """What a server gets from the start of an audit."""
        server = self.bench.serve(reply({"id": "made-1"}, 201))
        self.bench.run("api.yaml", "--only", "errors.no-internals", env=environment(self.variables, server.url))
        return server.requests


def draft(bench: Bench, spec: Any, *flags: str, name: str = "spec.json") -> Draft:
    if spec is not None:
        bench.write(name, spec if isinstance(spec, (str, bytes)) else json.dumps(spec))
    return loaded(bench, bench.kontrak("init", "--openapi", name, *flags).exits(0).stdout)


def draft_of_curl(bench: Bench, command: str | bytes) -> Draft:
    return loaded(bench, bench.kontrak("init", "--curl", bench.write("request.txt", command)).exits(0).stdout)


def loaded(bench: Bench, text: str) -> Draft:
    """Asserts that it loads with the variables that it names, and with its stubs uncommented."""
    made = Draft(bench, text)
    bench.write(UPLOAD, "a file")
    assert made.text.startswith(EDITOR_LINE)
    bench.kontrak("validate", bench.write("api.yaml", made.text), env=environment(made.variables)).exits(0)
    check_stubs(bench, made.text)
    return made
