"""An HTTP(S) server on loopback that records each request and answers as a test's script says."""

import email.policy
import json
import select
import socket
import ssl
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    client_port: int
    arrived: float = field(default_factory=time.monotonic)
    has_hung_up: Callable[[], bool] = lambda: False

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Response:
    status: int = 200
    body: bytes = b"{}"
    headers: list[tuple[str, str]] = field(default_factory=list)


Script = Callable[[Request], Response]

DROP = Response(0)  # close the connection with no response
BAD_GATEWAY = Response(502, b"<html>Bad gateway</html>")


def reply(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(status, json.dumps(value).encode(), list((headers or {}).items()))


def in_turn(*answers: Response) -> Script:
    """Gives the responses in order, and then repeats the last."""
    pending = iter(answers)
    return lambda request: next(pending, answers[-1])


def parts_of(request: Request) -> list[tuple[Any, ...]]:
    """The name, file name, type and content of each part of a multipart body."""
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + request.body, policy=email.policy.HTTP)
    assert message.get_content_type() == "multipart/form-data" and not message.defects
    return [(part.get_param("name", header="Content-Disposition"), part.get_filename(), part.get_content_type(),
             part.get_payload(decode=True)) for part in message.iter_parts()]


def is_readable(connection: socket.socket) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


class Handler(BaseHTTPRequestHandler):
    server: "Server"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        request = Request(self.command, self.requestline.split()[1], self.headers, body, self.client_address[1])
        request.has_hung_up = lambda: is_readable(self.connection)
        self.server.requests.append(request)
        answer = self.server.script(request)
        if answer is DROP:
            raise ConnectionAbortedError
        if any(name == "Date" for name, _ in answer.headers):
            self.send_response_only(answer.status)
        else:
            self.send_response(answer.status)
        if all(name != "Content-Type" for name, _ in answer.headers):
            self.send_header("Content-Type", "application/json")
        for name, value in answer.headers:
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(answer.body)))
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script: Script, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.script = script
        self.requests: list[Request] = []
        self.script_errors: list[str] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def targets(self) -> list[str]:
        return [request.target for request in self.requests]

    def handle_error(self, request: object, client_address: object) -> None:
        # Hang-ups and refused handshakes are part of the tests. Anything else is a broken script.
        if not isinstance(sys.exc_info()[1], OSError):
            self.script_errors.append(traceback.format_exc())

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        assert not self.script_errors, self.script_errors[0]
