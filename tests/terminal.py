"""A command on a pseudo-terminal of its own, as a person would use it."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

PATIENCE = 30


class Terminal:
    def __init__(self, argv, cwd, env):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
        self.initial = self.settings()
        self.unread = ""
        self.process = subprocess.Popen(
            argv, stdin=self.slave, stdout=self.slave, stderr=self.slave, cwd=cwd, env=env,
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def settings(self):
        return termios.tcgetattr(self.master)

    def send(self, keys):
        os.write(self.master, keys.encode())

    def pump(self, seconds):
        if select.select([self.master], [], [], seconds)[0]:
            self.unread += os.read(self.master, 1 << 16).decode(errors="replace")

    def expect(self, text):
        """Waits for the text, and returns what came before it, without escape sequences."""
        deadline = time.monotonic() + PATIENCE
        while text not in self.unread:
            if time.monotonic() > deadline:
                raise AssertionError(f"no {text!r} in {self.unread[-2000:]!r}")
            self.pump(0.1)
        before, _, self.unread = self.unread.partition(text)
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|[\r\a]", "", before)

    def wait(self):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            self.pump(0.02)
        return self.process.poll()

    def hang_up(self):
        os.close(self.master)
        self.master = None

    def close(self):
        self.process.kill()
        self.process.wait()
        for descriptor in (self.master, self.slave):
            if descriptor is not None:
                os.close(descriptor)
