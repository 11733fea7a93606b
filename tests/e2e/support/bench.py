"""One test's folder, servers and processes. All of them end with the test."""

import json
import os
import shlex
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

from .outcome import Outcome
from .server import Response, Script, Server, in_turn

ROOT = Path(__file__).resolve().parents[3]
KONTRAK = Path(os.environ.get("KONTRAK", ROOT / "build/kontrak")).resolve()
PATIENCE = 300  # seconds; only a hang gets this far
INHERITED = ("PATH", "NODE_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS")
REPORT_FORMATS = ("json", "xml", "md", "har", "html")
PING = "- {send: {path: /}, expect: {status: 200}}"

Environment = Mapping[str, str] | None


class Skip(Exception):
    """Raised by a test that cannot run here, with the reason."""


def each(cases: Mapping[str, object]) -> Callable[[Any], Any]:
    """Makes a test of each named case."""
    assert cases, "a test has no cases"

    def mark(function: Any) -> Any:
        function.cases = cases
        return function

    return mark


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def only(*checks: str) -> list[str]:
    return [word for check in checks for word in ("--only", check)]


def every_report(stem: str) -> list[str]:
    """The flags that write STEM.json and each other format."""
    return [word for extension in REPORT_FORMATS for word in ("--report", f"{stem}.{extension}")]


def has_ended(pid: str) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A program whose output goes to files, so that it never blocks on a pipe."""

    def __init__(self, words: list[str], log: Path, env: Environment) -> None:
        self.command = shlex.join(words)
        self.stdout, self.stderr = log.with_suffix(".out"), log.with_suffix(".err")
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        with self.stdout.open("wb") as out, self.stderr.open("wb") as err:
            self.child = subprocess.Popen(words, cwd=log.parent, env={**inherited, **(env or {})},
                                          stdin=subprocess.DEVNULL, stdout=out, stderr=err)

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        wait_until(lambda: condition() or self.child.poll() is not None, what)
        assert condition(), f"{self.command} ended before {what}"

    def wait_for_port(self, port: int) -> None:
        self.wait_for(lambda: listens(port), f"it listened on {port}")

    def output_through(self, ending: str) -> str:
        self.wait_for(lambda: ending in self.stdout.read_text(), f"{ending!r} was printed")
        return self.stdout.read_text()

    def finish(self) -> Outcome:
        status = self.child.wait(PATIENCE)
        report = self.stdout.with_name("result.json")
        result = json.loads(report.read_text()) if report.exists() else None
        return Outcome(status, self.stdout.read_text(), self.stderr.read_text(), result)

    def stop(self) -> None:
        self.child.kill()
        self.child.wait()

    def transcript(self) -> str:
        tails = [file.read_text(errors="replace")[-3000:] for file in (self.stdout, self.stderr)]
        return f"$ {self.command}\n{''.join(tails)}"


@dataclass
class Demo:
    process: Process
    contract: str
    url: str


class Bench(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="kontrak-test-")))
        self.started = 0
        self.transcripts: list[str] = []

    def transcript(self) -> str:
        """Each command of the finished test, with the end of its output."""
        return "".join(reversed(self.transcripts))

    def write(self, name: str, content: str | bytes) -> str:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(dedent(content).lstrip("\n").encode() if isinstance(content, str) else content)
        return name

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def serve(self, script: Script | Response = Response(), tls: ssl.SSLContext | None = None) -> Server:
        server = Server(in_turn(script) if isinstance(script, Response) else script, tls)
        self.callback(server.stop)
        return server

    def reserve_port(self) -> int:
        """A loopback port that stays this test's own. It refuses connections until a server binds it too."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def start(self, *words: str | Path, env: Environment = None) -> Process:
        self.started += 1
        process = Process([str(word) for word in words], self.folder / f"process-{self.started}", env)
        self.callback(lambda: self.transcripts.append(process.transcript()))
        self.callback(process.stop)
        return process

    def kontrak(self, *words: str | Path, env: Environment = None) -> Outcome:
        (self.folder / "result.json").unlink(missing_ok=True)
        return self.start(KONTRAK, *words, env=env).finish()

    def run(self, *words: str | Path, env: Environment = None) -> Outcome:
        return self.kontrak("run", *words, "--report", "result.json", env=env)

    def serve_demo(self, *flags: str) -> Demo:
        process = self.start(KONTRAK, "demo", "--serve", *flags)
        contract = process.output_through("\n...\n")
        (url,) = [line.split()[1].strip("\"'") for line in contract.splitlines() if line.startswith("base_url:")]
        return Demo(process, contract, url)

    def contract(self, url: str, *sections: str, name: str = "api.yaml") -> str:
        return self.write(name, "\n".join(["kontrak: 1", f"base_url: {url}", *map(dedent, sections)]) + "\n")

    def scenario(self, url: str, steps: str, *flags: str, top: str = "", env: Environment = None) -> Outcome:
        """Runs only a check of these steps. `top` has the contract's other sections."""
        return self.run(self.contract(url, top, own_check(steps)), "--only", "own.check", *flags, env=env)


def own_check(steps: str) -> str:
    head = "checks:\n  - id: own.check\n    title: A check of our own\n    level: must\n    steps:\n"
    return head + indent(dedent(steps).strip("\n"), " " * 6)
