"""Drives headless Chromium through its DevTools pipe, which needs no driver and no port."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile

PROGRAM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))),
               None)
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
PATIENCE = 120  # seconds
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35,
             "Home": 36, "ArrowUp": 38, "ArrowDown": 40}


class Chromium:
    """One tab. `events` holds what the page has reported since it was opened."""

    def __init__(self):
        if not PROGRAM:
            raise RuntimeError("there is no chromium on PATH")
        self.profile = tempfile.mkdtemp()
        theirs_in, commands = os.pipe()
        self.replies, theirs_out = os.pipe()
        self.commands = os.fdopen(commands, "wb")

        def place_pipes():
            copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, 10) for fd in (theirs_in, theirs_out)]
            os.dup2(copies[0], 3)
            os.dup2(copies[1], 4)

        # Chromium does not start as root with its sandbox.
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            [PROGRAM, *flags, f"--user-data-dir={self.profile}", "about:blank"], close_fds=False,
            preexec_fn=place_pipes, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(theirs_in)
        os.close(theirs_out)
        self.pending, self.events, self.serial, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.commands.close()  # at which it exits
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
        os.close(self.replies)
        shutil.rmtree(self.profile, ignore_errors=True)

    def receive(self):
        while b"\0" not in self.pending:
            ready = select.select([self.replies], [], [], PATIENCE)[0]
            data = os.read(self.replies, 1 << 20) if ready else b""
            if not data:
                raise RuntimeError("Chromium does not answer")
            self.pending += data
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.serial += 1
        command = {"id": self.serial, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while (reply := self.receive()).get("id") != self.serial:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def reported(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, fragment="", size=(1280, 900), scheme="light", script=True, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                  deviceScaleFactor=scale, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setScriptExecutionDisabled", value=not script)
        self.events.clear()
        # The query makes it a new document, even if only the fragment differs.
        self.call("Page.navigate", url=f"{path.resolve().as_uri()}?{self.serial}{fragment}")
        while not self.reported("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"].get("description"))
        return reply["result"].get("value")

    def settle(self):
        """Waits until what has changed is painted."""
        self.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def click(self, selector):
        x, y = self.evaluate(f"""(e => {{
            e.scrollIntoView({{block: "center"}});
            const r = e.getBoundingClientRect();
            return [r.x + r.width / 2, r.y + r.height / 2];
        }})(document.querySelector({json.dumps(selector)}))""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def requests(self):
        return [event["request"]["url"] for event in self.reported("Network.requestWillBeSent")]

    def complaints(self):
        """Script errors, breaches of the page's policy, and dialogs."""
        self.evaluate("0")  # collects the events that are under way
        return (self.reported("Runtime.exceptionThrown") + self.reported("Log.entryAdded") +
                self.reported("Page.javascriptDialogOpening"))

    def screenshot(self):
        self.settle()
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
