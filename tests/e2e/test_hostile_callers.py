"""Whatever a sender or a client does to kontrak's listener, the run ends in 1 GiB and passes nothing unseen."""

import json
import sys
import threading

from support import each, reply
from support.hostile import assert_unsure, run_confined

# Each gets the listener's URL. It runs as the client, or on a sender's behalf.
PRELUDE = """
import gzip, socket, sys, time
from urllib.parse import urlsplit

url = urlsplit(sys.argv[1])
HEAD = b"POST %s HTTP/1.1\\r\\nHost: x\\r\\n" % (url.path or "/").encode()
held = []

def call(head, piece=b"", times=0, pause=0):
    held.append(socket.create_connection(("127.0.0.1", url.port)))
    try:
        held[-1].sendall(head)
        for _ in range(times):
            time.sleep(pause)
            held[-1].sendall(piece)
    except OSError:
        pass

def post(body, headers=b""):
    call(HEAD + headers + b"Content-Length: %d\\r\\n\\r\\n" % len(body) + body)
"""
ENDLESS = 'b"a" * 65536, 9999'
DRIPS = 'call(HEAD, b"A: b\\r\\n", 999, 0.05)'
TURNED_AWAY = {
    "large body": ('post(b" " * (2 << 20))', "over 1 MiB"),
    "endless header": (f'call(HEAD + b"A: ", {ENDLESS})', "over 64 KiB"),
    "endless chunk size": (f'call(HEAD + b"Transfer-Encoding: chunked\\r\\n\\r\\n", {ENDLESS})', "over 1 MiB"),
    "body just too large": ('post(b" " * ((1 << 20) + 1))', "over 1 MiB"),
    "chunk extension": ('call(HEAD + b"Transfer-Encoding: chunked\\r\\n\\r\\n2;a=b\\r\\n{}\\r\\n0\\r\\n\\r\\n")', "chunk extension"),
    "many connections": ('for _ in range(600): call(HEAD); time.sleep(0.0005)', "512 connections"),
}
NO_REQUEST = {
    "silence": ('call(b"")', ""),
    "dripping": (DRIPS, ""),
    "not HTTP": ('call(b"\\x16\\x03 no\\r\\n\\r\\n")', "not HTTP"),
}


def script(bench, code):
    return [sys.executable, "-S", bench.write("caller.py", f"{PRELUDE}\n{code}\ntime.sleep(0.2)\n")]


def audit_sender(bench, code, check, within):
    command, lock = script(bench, code), threading.Lock()

    def order(request):
        with lock:
            process = bench.start(*command, request.json()["callback"])
        if code != DRIPS:
            process.child.wait()
        return reply({"id": "ord_1"}, 201)

    contract = bench.contract(bench.serve(order).url, f"""
        idempotency: false
        limits: {{timeout: 60s}}
        operations: {{order: {{request: {{path: /orders, json: {{callback: "${{callback_url}}"}}}}}}}}
        sender:
          operation: order
          signature: {{scheme: github, secret: sender-test-secret}}
          event: {{id: $.id, resource: $.order}}
          retry: {{within: {within}}}
    """)
    return run_confined(bench, contract, "--only", check)


def audit_client(bench, code, check, **keys):
    client = {"command": [*script(bench, code), "${server_url}"], **keys}
    limits = "limits: {max_wait: 2s}" if code == DRIPS else ""
    contract = bench.write("client.yaml", f"kontrak: 1\n{limits}\nclient: {json.dumps(client)}\n")
    return run_confined(bench, contract, "--only", check, "--allow-exec")


@each({**TURNED_AWAY, "deep": ('post(b"[" * 200 + b"]" * 200)', "too deep")})
def test_sender_past_our_limits(bench, case):
    code, cause = case
    assert_unsure(audit_sender(bench, code, "sender.signature", "300ms").exits(3), "sender.signature", cause)


def test_chunk_extension_is_not_called_too_large(bench):
    run = audit_sender(bench, TURNED_AWAY["chunk extension"][0], "sender.signature", "300ms")
    assert "chunk extension" in run.check("sender.signature")["message"] and "1 MiB" not in json.dumps(run.result)


@each({**NO_REQUEST, "compressed": ('post(gzip.compress(bytes(9 << 20), 1), b"Content-Encoding: gzip\\r\\n")', ""),
       "invalid UTF-8": ('post(b\'{"id": "\\xff", "order": "ord_1"}\', b"\\xfe: \\xc0\\r\\n")', "")})
def test_sender_that_is_wrong(bench, case):
    code, cause = case
    check = audit_sender(bench, code, "sender.signature", "300ms").check("sender.signature")
    assert check["verdict"] in ("fail", "inconclusive") and cause in json.dumps(check), check


@each({**TURNED_AWAY, **NO_REQUEST, "deep": ('post(b"[" * 200 + b"]" * 200)', "deeper than 128")})
def test_client(bench, case):
    code, cause = case
    assert_unsure(audit_client(bench, code, "client.key", key="$.key").exits(3), "client.key", cause)
