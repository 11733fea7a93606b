"""A server that answers with any bytes at all, and kontrak run under the limits of a small machine."""

import functools
import socketserver
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

from .bench import KONTRAK, Bench, Process
from .outcome import Outcome

MIB = 1 << 20
UNDER_THE_CAP = 8 * MIB - 100
DEEP = b"[" * 200 + b"]" * 200
WIDE = b"[" + b"0," * 1_100_000 + b"0]"
OK = b"HTTP/1.1 200 OK\r\n"

RawScript = Callable[[str], Iterable[bytes]]


def whole(body: bytes, headers: bytes = b"", status: int = 200) -> list[bytes]:
    return [b"HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: %d\r\n%s\r\n" % (status, len(body), headers), body]


def endless(head: bytes, piece: bytes, pause: float = 0) -> Iterator[bytes]:
    """Until the peer hangs up, or for a minute."""
    yield head
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        time.sleep(pause)
        yield piece


class RawHandler(socketserver.StreamRequestHandler):
    server: "RawServer"

    def handle(self) -> None:
        try:
            line, length = self.rfile.readline().decode(), 0
            while header := self.rfile.readline().strip().lower():
                length = int(header[15:]) if header.startswith(b"content-length:") else length
            self.rfile.read(length)
            for piece in self.server.script(line) if line else []:
                if self.server.has_stopped:
                    return
                self.wfile.write(piece)
        except OSError:
            pass


class RawServer(socketserver.ThreadingTCPServer):
    """Gives each connection's request line to the script, writes what that yields, and hangs up."""

    request_queue_size = 1024
    daemon_threads = True
    has_stopped = False

    def __init__(self, bench: Bench, script: RawScript) -> None:
        super().__init__(("127.0.0.1", 0), RawHandler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        bench.callback(self.stop)

    def stop(self) -> None:
        self.has_stopped = True
        self.shutdown()
        self.server_close()


class HoldingServer(RawServer):
    """Writes the same bytes to each connection and keeps it open, with no thread for each."""

    def __init__(self, bench: Bench, start: bytes) -> None:
        self.start = start
        self.held = bench.enter_context(ExitStack())
        super().__init__(bench, lambda line: [])

    def process_request(self, request: Any, client_address: object) -> None:
        with suppress(OSError):
            self.held.enter_context(request).sendall(self.start)


@functools.cache
def is_sanitized() -> bool:
    return b"__asan_init" in KONTRAK.read_bytes()


def start_capped(bench: Bench, *words: str, shell: str = "") -> Process:
    """kontrak, after those shell commands and in 1 GiB, which AddressSanitizer could not live in."""
    cap = "" if is_sanitized() else "ulimit -v 1048576;"
    return bench.start("sh", "-c", f'{cap} {shell}\nexec "$@"', "sh", KONTRAK, *words)


def start_confined(bench: Bench, *words: str, shell: str = "") -> Process:
    return start_capped(bench, "run", *words, "--report", "result.json", shell=shell)


def run_confined(bench: Bench, *words: str, shell: str = "") -> Outcome:
    outcome = start_confined(bench, *words, shell=shell).finish()
    assert "out of memory" not in outcome.stderr
    return outcome


def assert_unsure(run: Outcome, check_id: str, cause: str) -> None:
    check = run.check(check_id)
    assert check["verdict"] == "inconclusive" and cause in check["message"], check
