"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""

import json
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

from .bench import PATIENCE, Bench, Skip, wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
         "--remote-debugging-pipe"]
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowRight": 39}


class Browser:
    def __init__(self, bench: Bench) -> None:
        program = shutil.which("chromium")
        if os.environ.get("NO_BROWSER"):
            raise Skip("NO_BROWSER is set")
        if not program:
            raise Skip("there is no chromium")
        flags = [*FLAGS, f"--user-data-dir={bench.folder / 'profile'}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        # Chromium wants the pipes as descriptors 3 and 4.
        self.child = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *flags],
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                      env={"PATH": os.environ["PATH"], "HOME": str(bench.folder), "TMPDIR": str(bench.folder)},
                                      bufsize=0, start_new_session=True)
        bench.callback(self.stop)
        self.unread, self.calls, self.session = b"", 0, {}
        self.events: list[Any] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def stop(self) -> None:
        with self.child:
            os.killpg(self.child.pid, signal.SIGKILL)

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            assert select.select([self.child.stdout], [], [], PATIENCE)[0], "chromium does not answer"
            more = self.child.stdout.read(1 << 20)
            assert more, "chromium ended"
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method: str, **params: object) -> Any:
        self.calls += 1
        self.child.stdin.write(json.dumps({"id": self.calls, "method": method, "params": params, **self.session}).encode() + b"\0")
        while (message := self.receive()).get("id") != self.calls:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def seen(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression: str) -> Any:
        """Works even where the page's own scripts are off."""
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, file: Path, *, width: int = 1100, scripts: bool = True) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events.clear()
        self.call("Page.navigate", url=file.as_uri())
        wait_until(lambda: self.value("location.protocol + document.readyState") == "file:complete", "the page")

    def emulate(self, media: str = "screen", scheme: str = "light") -> None:
        self.call("Emulation.setEmulatedMedia", media=media, features=[{"name": "prefers-color-scheme", "value": scheme}])

    def shown(self, selector: str) -> list[str]:
        """The text of each such element that is on display."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})]"
                          ".filter(e => e.checkVisibility()).map(e => e.textContent)")

    def click(self, selector: str) -> None:
        """Clicks the first such element on display, with the mouse."""
        x, y = self.value(f"""{{
            const e = [...document.querySelectorAll({json.dumps(selector)})].find(e => e.checkVisibility());
            e.scrollIntoView({{block: "center"}});
            const box = e.getClientRects()[0];
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, key: str) -> None:
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEY_CODES[key],
                      text="\r" if key == "Enter" else "")
