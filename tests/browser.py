"""A real Chromium, driven through its DevTools protocol on a pipe."""

import contextlib
import json
import os
import subprocess

from support import need, wait_for

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Browser:
    def __init__(self, process):
        self._process = process
        self._unread = b""
        self._number = 0
        self._session = {}
        #: What the browser has told of without being asked.
        self.events = []
        target = self.ask("Target.createTarget", url="about:blank")
        self._session = self.ask("Target.attachToTarget", **target, flatten=True)
        for domain in ("Runtime", "Log", "Network"):
            self.ask(f"{domain}.enable")

    def ask(self, method, **params):
        self._number += 1
        request = {"id": self._number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._next_message()).get("id") != self._number:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _next_message(self):
        while b"\0" not in self._unread:
            data = self._process.stdout.read1()
            assert data, "Chromium has ended"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def value(self, script):
        answer = self.ask("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, path):
        self.events.clear()
        self.ask("Page.navigate", url=path.as_uri())
        is_loaded = f"location.href == {json.dumps(path.as_uri())} && document.readyState == 'complete'"
        wait_for(lambda: self.value(is_loaded))

    def each(self, selector, expression="one.innerText"):
        """The expression's value for each `one` of these elements that can be seen."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.filter(one => one.checkVisibility()).map(one => {expression})")

    def click(self, selector):
        """With the mouse, so it hits whatever lies on top."""
        box = self.value(f"""(one => {{
            one.scrollIntoView({{block: "center"}});
            return one.getBoundingClientRect().toJSON();
        }})(document.querySelector({json.dumps(selector)}))""")
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.ask("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)

    def type(self, selector, text):
        """In place of what the field holds."""
        self.click(selector)
        self.value("document.activeElement.select()")
        self.ask("Input.insertText", text=text)

    def complaints(self):
        """Errors of the page's script, and what its policy has blocked."""
        kinds = ("Runtime.exceptionThrown", "Log.entryAdded")
        return [event for event in self.events if event.get("method") in kinds]

    def requests(self):
        sent = [event for event in self.events if event.get("method") == "Network.requestWillBeSent"]
        return [event["params"]["request"]["url"] for event in sent]


def headless_flags(profile):
    flags = [*FLAGS, f"--user-data-dir={profile}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    return flags


@contextlib.contextmanager
def chromium(profile):
    need("chromium")
    flags = [*headless_flags(profile), "--window-size=1200,800", "--remote-debugging-pipe"]
    # It reads descriptor 3, and writes to 4.
    words = ["bash", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "chromium", *flags]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
