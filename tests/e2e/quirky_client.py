"""A correct client, but for the quirks that its arguments name. A cause is a status, "drop" or "timeout"."""

import base64
import calendar
import email.utils
import http.client
import json
import os
import ssl
import sys
import time
import uuid

QUIRKS = sys.argv[1:]
URL, SECRET = os.environ["URL"], os.environ["SECRET"]
ATTEMPTS, PAUSE, TIMEOUT = 3, 0.01, 1
PASSING = {"drop", "timeout", "408", "429", "500", "502", "503", "504"}


def send(path, body, headers, is_retry=False):
    timeout = None if is_retry and "patient-retries" in QUIRKS else TIMEOUT
    scheme, host = URL.split("://")
    connection = http.client.HTTPConnection(host, timeout=timeout)
    if scheme == "https":
        trust = ssl.create_default_context(cafile=os.environ.get("CA"))
        trust.verify_flags |= ssl.VERIFY_X509_STRICT
        connection = http.client.HTTPSConnection(host, timeout=timeout, context=trust)
    try:
        connection.request("POST", path, body, headers)
        channel = connection.sock
        response = connection.getresponse()
        if "patient-body" in QUIRKS:
            channel.settimeout(None)
        return str(response.status), response.headers, b"" if "reads-no-body" in QUIRKS else response.read()
    except TimeoutError:
        return "timeout", {}, b""
    except (OSError, http.client.HTTPException):
        return "drop", {}, b""
    finally:
        connection.close()


def asked_wait(text):
    if text.isdigit():
        return int(text)
    if not (date := email.utils.parsedate(text)):
        return None
    if "local-dates" in QUIRKS:
        # The machine may have no table of zones.
        os.environ["TZ"] = "JST-9" if os.environ.get("TZ") == "Asia/Tokyo" else "UTC0"
        time.tzset()
        return time.mktime(date) - time.time()
    return calendar.timegm(date) - time.time()


def pause_after(cause, headers, attempt):
    own = 0.4 if "slow" in QUIRKS else PAUSE
    if f"no-pause:{cause}" in QUIRKS:
        return 0
    if "Retry-After" not in headers or (attempt > 1 and "obeys-once" in QUIRKS):
        return own
    if (asked := asked_wait(headers["Retry-After"])) is None:
        if "odd-is-fatal" in QUIRKS:
            return None
        return 0 if f"odd-is-zero:{cause}" in QUIRKS else own
    return None if asked > 10 and "sits-it-out" not in QUIRKS else max(asked, own)


def new_token():
    while (reply := send("/token", "", {}))[0] == "429":
        time.sleep(1)
    return json.loads(reply[2])["access_token"]


def is_passing(cause, headers, body, attempt):
    if "vendor" in QUIRKS and cause != "drop":
        return headers["Should-Retry"] == "yes" and json.loads(body) == {"kind": "passing"}
    return cause in PASSING or f"repeats:{cause}" in QUIRKS or (attempt > 1 and "sorts-once" in QUIRKS)


def pay():
    key, order, attempt, previous = str(uuid.uuid4()), str(uuid.uuid4()), 0, None
    token = new_token() if "token-in-body" in QUIRKS else ""
    while True:
        cause, headers, body = send("/pay", f"order={order}&token={token}", {"Idempotency-Key": key}, attempt > 0)
        if cause == "201":
            return 0
        if cause != previous and "counts-by-cause" in QUIRKS:
            attempt = 0
        attempt += f"free:{cause}" not in QUIRKS
        previous = cause
        if f"leaks:{cause}" in QUIRKS:
            print("Basic", base64.b64encode(f"user:{SECRET}".encode()).decode())
        if "leaks-hex" in QUIRKS:
            print(SECRET.encode().hex())
        if "leaks-most" in QUIRKS:
            print(SECRET[:-4] + "****")
        if f"new-key:{cause}" in QUIRKS:
            key = str(uuid.uuid4())
        if f"new-body:{cause}" in QUIRKS:
            order = str(uuid.uuid4())
        if cause == "401" and attempt == 1:
            token = token and new_token()
            continue
        pause = pause_after(cause, headers, attempt)
        if attempt >= ATTEMPTS or pause is None or not is_passing(cause, headers, body, attempt):
            if f"no-id:{cause}" not in QUIRKS:
                print("gave up:", headers.get("X-Request-Id"))
            return 0 if f"exits-0:{cause}" in QUIRKS else 1
        time.sleep(1.5 if cause == "timeout" and "rests-after-timeout" in QUIRKS else pause)


sys.exit(pay())
