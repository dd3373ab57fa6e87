"""Drives headless Chromium and Firefox in one way, by WebDriver BiDi over a socket on this machine.

Both are given no means to look up a host, and they open only the files that they are told to.
"""

import base64
import json
import os
import pathlib
import re
import subprocess
import tempfile

import websocket

PATIENCE = 120  # seconds
REPORT_BREACHES = "() => addEventListener('securitypolicyviolation', e => console.error(e))"
KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c",
        "PageUp": "\ue00e", "PageDown": "\ue00f", "End": "\ue010", "Home": "\ue011",
        "ArrowUp": "\ue013", "ArrowDown": "\ue015"}


class Browser:
    """One tab. A subclass says how to start: the command, and what it prints with its port."""

    def __init__(self, dark=False):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command, announcement, capabilities = self.prepare(pathlib.Path(self.profile.name), dark)
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                        text=True, env={"PATH": os.environ["PATH"],
                                                        "HOME": self.profile.name})
        self.events, self.serial = [], 0
        try:
            port = next(found[1] for line in self.process.stdout
                        if (found := re.search(announcement, line)))
            self.socket = websocket.create_connection(
                f"ws://127.0.0.1:{port}/session", PATIENCE, suppress_origin=True,
                http_no_proxy=["127.0.0.1"], skip_utf8_validation=True)
            self.call("session.new", capabilities={"alwaysMatch": capabilities})
            self.call("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent",
                                                   "browsingContext.userPromptOpened"])
            self.context = self.call("browsingContext.create", type="tab")["context"]
            self.call("script.addPreloadScript", contexts=[self.context],
                      functionDeclaration=REPORT_BREACHES)
        except BaseException:
            self.process.terminate()
            raise

    def close(self):
        try:
            self.call("browser.close")
        finally:
            self.socket.close()
            self.process.terminate()
            self.process.communicate()
            self.profile.cleanup()

    def call(self, method, /, **params):
        self.serial += 1
        self.socket.send(json.dumps({"id": self.serial, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv())).get("id") != self.serial:
            self.events.append(reply)
        if reply["type"] == "error":
            raise RuntimeError(f"{method}: {reply['error']}: {reply['message']}")
        return reply["result"]

    def reported(self, method):
        self.evaluate("0")  # collects the events that are under way
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, fragment="", size=(1280, 900)):
        self.call("browsingContext.setViewport", context=self.context,
                  viewport={"width": size[0], "height": size[1]})
        self.events.clear()
        # The query makes it a new document, even if only the fragment differs.
        self.call("browsingContext.navigate", context=self.context, wait="complete",
                  url=f"{path.resolve().as_uri()}?{self.serial}{fragment}")
        self.settle()

    def reload(self):
        self.call("browsingContext.reload", context=self.context, wait="complete")
        self.settle()

    def change_address(self, expression):
        """Runs something like history.back(), and waits until the page has heard of it."""
        self.evaluate(f"""new Promise(resolve => {{
            addEventListener("hashchange", () => resolve(), {{once: true}});
            {expression};
        }})""")

    def evaluate(self, expression):
        as_json = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        reply = self.call("script.evaluate", target={"context": self.context}, awaitPromise=True,
                          expression=as_json)
        if reply["type"] == "exception":
            raise RuntimeError(reply["exceptionDetails"]["text"])
        return json.loads(reply["result"]["value"])

    def settle(self):
        """Waits until what has changed is painted."""
        self.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def perform(self, kind, actions):
        self.call("input.performActions", context=self.context,
                  actions=[{"type": kind, "id": kind, "actions": actions}])

    def press(self, *keys):
        self.perform("key", [{"type": kind, "value": KEYS.get(key, key)}
                             for key in keys for kind in ("keyDown", "keyUp")])

    def click(self, selector):
        x, y = self.evaluate(f"""(e => {{
            e.scrollIntoView({{block: "center"}});
            const r = e.getClientRects()[0];
            return [r.x + r.width / 2, r.y + r.height / 2].map(Math.round);
        }})(document.querySelector({json.dumps(selector)}))""")
        self.settle()
        self.perform("pointer", [{"type": "pointerMove", "x": x, "y": y},
                                 {"type": "pointerDown", "button": 0},
                                 {"type": "pointerUp", "button": 0}])

    def requests(self):
        """The addresses that were asked for, without their queries and fragments."""
        return {re.split("[?#]", event["request"]["url"])[0]
                for event in self.reported("network.beforeRequestSent")}

    def complaints(self):
        """Script errors, breaches of the page's policy, and dialogs."""
        return self.reported("log.entryAdded") + self.reported("browsingContext.userPromptOpened")

    def screenshot(self):
        self.settle()
        return base64.b64decode(
            self.call("browsingContext.captureScreenshot", context=self.context)["data"])


class Chromium(Browser):
    def prepare(self, profile, dark):
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--hide-scrollbars",
                 "--disable-component-update", "--no-proxy-server", "--remote-debugging-pipe",
                 "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}",
                 f"--blink-settings=preferredColorScheme={int(not dark)}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)  # it does not start as root with one
        return (["chromedriver", "--port=0"], r"successfully on port (\d+)",
                {"goog:chromeOptions": {"args": flags}})


class Firefox(Browser):
    def prepare(self, profile, dark):
        settings = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0,
                    "network.captive-portal-service.enabled": False,
                    "network.connectivity-service.enabled": False,
                    "layout.css.prefers-color-scheme.content-override": int(not dark)}
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items()))
        return (["firefox-esr", "--headless", "--no-remote", "--profile", profile,
                 "--remote-debugging-port", "0", "about:blank"], r"listening on ws://.*:(\d+)", {})
