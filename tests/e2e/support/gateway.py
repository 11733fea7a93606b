"""What stands in front of a staging system: latency, a few workers, odd gateway errors and reads that lag."""

import http.client
import json
import random
import threading
import time
import uuid
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from .server import DROP, Request, Response, Script

ERRORS = [*(Response(status, b"<html>Bad gateway</html>") for status in (502, 503, 504)), DROP]
HOP_HEADERS = ("connection", "content-length", "content-type", "host", "server", "transfer-encoding")


def forward_to(url: str) -> Script:
    def forward(request: Request) -> Response:
        connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        try:
            headers = {name: value for name, value in request.headers.items() if name.lower() != "content-length"}
            connection.request(request.method, request.target, request.body or None, headers)
            response = connection.getresponse()
            kept = [(name, value) for name, value in response.getheaders() if name.lower() not in HOP_HEADERS]
            return Response(response.status, response.read(), kept)
        except (OSError, http.client.HTTPException):
            return ERRORS[0]
        finally:
            connection.close()

    return forward


@dataclass
class Gateway:
    """Half of the latency is on the way in, and half of the errors come after the request was carried out."""

    behind: Script
    latency: float = 0
    jitter: float = 0
    errors: float = 0
    workers: int = 1000
    service: float = 0

    def __post_init__(self) -> None:
        self.idle = threading.Semaphore(self.workers)

    def travel(self) -> None:
        time.sleep((self.latency + random.uniform(-self.jitter, self.jitter)) / 2)

    def __call__(self, request: Request) -> Response:
        chance = random.random()
        self.travel()
        if chance >= self.errors / 2:
            with self.idle:
                time.sleep(self.service)
                answer = self.behind(request)
        self.travel()
        return random.choice(ERRORS) if chance < self.errors else answer


@dataclass
class LaggingReads:
    """Each GET under `prefix` sees what a GET saw up to `lag` earlier, or nothing if its resource is newer than that."""

    behind: Script
    prefix: str
    lag: float
    born: dict[str, float] = field(default_factory=dict)
    seen: dict[str, list[tuple[float, bytes]]] = field(default_factory=dict)

    def note_names(self, body: bytes) -> None:
        try:
            tree = json.loads(body)
        except ValueError:
            return
        for part in (tree, tree.get("data")) if isinstance(tree, dict) else ():
            for name in ("id", "reference") if isinstance(part, dict) else ():
                self.born.setdefault(str(part.get(name)), time.monotonic())

    def __call__(self, request: Request) -> Response:
        if request.method != "GET" or not request.target.startswith(self.prefix):
            answer = self.behind(request)
            self.note_names(request.body)
            self.note_names(answer.body)
            return answer
        moment = time.monotonic() - random.choice((0, self.lag / 3, self.lag))
        folder, _, name = request.target.rpartition("/")
        if self.born.get(name, 0) > moment:
            return self.behind(Request("GET", f"{folder}/{uuid.uuid4().hex}", request.headers, b"", request.client_port))
        answer = self.behind(request)
        if answer.status == 200:
            bodies = self.seen.setdefault(f"{request.headers.get('Authorization')} {request.target}", [])
            bodies.append((time.monotonic(), answer.body))
            answer.body = next(body for at, body in bodies if at >= moment)
        return answer
