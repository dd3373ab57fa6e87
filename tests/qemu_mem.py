"""The mem device through /dev/mem of a real arm64 kernel; `make test-qemu` runs this.

The machine's RAM is a sparse file of ours that reaches past a t8103's engine. Linux is told to use
only the start of it, so it maps the rest as it would registers, and at their true addresses.
"""

import os
import pathlib
import re
import shlex
import subprocess
import tempfile
import unittest

from proxy import POWER_WORDS
from support import ROOT

ARM64 = pathlib.Path(os.environ["ANE_ARM64"]).resolve()
RAM_START, RAM_END = 0x40000000, 0x280000000
ACK, ENABLE, RVBAR = 0x26bc2406c, 0x26bc2400c, 0x26b050000
CONTROL = "/sys/bus/platform/devices/26bc04000.ane/power/control"
SHELL = "ane-shell --device mem"

STEPS = {
    "info": f"{SHELL} -c info",
    "read": f"{SHELL} -c 'read tm.IRQ_ACK; read asc.RVBAR'",
    "write": f"{SHELL} --write -c 'write tm.TQ_ENABLE.ENABLE 1; write 0x26bd00000 0xabcdef01'",
    "read-only": f"{SHELL} -c 'write tm.IRQ_ACK 0'",
    "ram": f"{SHELL} -c 'read --force {RAM_START + 0x1000000:#x}'",
    "hole": f"{SHELL} -c 'read --force {RAM_END + 0x4000000:#x}'",
    "restored": f"cat {CONTROL}",
    "killed": f"{SHELL} -c 'watch tm.IRQ_ACK' >/dev/null & "
              f"until grep on {CONTROL}; do sleep 0.1; done; kill -9 $!; "
              f"until grep auto {CONTROL}; do sleep 0.1; done",
    "user": f"su user -c '{SHELL} -c info'",
}


def init_script():
    lines = ["#!/bin/busybox sh", "/bin/busybox --install -s /bin", "mkdir -p /proc /sys /dev /etc",
             "mount -t proc p /proc; mount -t sysfs s /sys; mount -t devtmpfs d /dev",
             "echo user:x:1000:1000::/:/bin/sh >/etc/passwd"]
    for name, command in STEPS.items():
        lines.append(f"echo '<{name}>'; timeout 60 sh -c {shlex.quote(command)}; echo \"</$?>\"")
    return "\n".join(lines + ["poweroff -f\n"]).encode()


def needed_libraries(program):
    folder = ARM64 / "root/usr/lib/aarch64-linux-gnu"
    dynamic = subprocess.run(["aarch64-linux-gnu-readelf", "-d", program], check=True, text=True,
                             capture_output=True).stdout
    direct = [folder / name for name in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)]
    return set(direct).union(*map(needed_libraries, direct))


def initramfs():
    """A cpio archive, laid out as an installation is."""
    files = {"init": init_script(), "bin/busybox": (ARM64 / "root/bin/busybox").read_bytes(),
             "bin/ane-shell": (ARM64 / "bin/ane-shell").read_bytes()}
    files |= {f"lib/{path.name}": path.read_bytes()
              for path in needed_libraries(ARM64 / "bin/ane-shell")}
    files |= {f"share/anekit/{path.relative_to(ROOT)}": path.read_bytes()
              for path in (ROOT / "regdb").rglob("*.yaml")}
    folders = sorted({str(p) for name in files for p in pathlib.PurePath(name).parents})
    entries = [(name, 0o040755, b"") for name in folders]
    entries += [(name, 0o100755, data) for name, data in files.items()]
    archive = bytearray()
    for name, mode, data in entries + [("TRAILER!!!", 0, b"")]:
        fields = [0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
        for part in b"070701" + b"%08x" * 13 % tuple(fields) + name.encode() + b"\0", data:
            archive += part + bytes(-len(part) % 4)
    return archive


def add_engine(dtb):
    def put(*arguments):
        subprocess.run(["fdtput", "-p", dtb, *arguments], check=True)

    put("-ts", "/", "compatible", "apple,j274", "apple,t8103")
    put("-ts", "/soc", "compatible", "simple-bus")
    put("-tx", "/soc", "#address-cells", "2")
    put("-tx", "/soc", "#size-cells", "2")
    put("/soc", "ranges")
    put("-ts", "/soc/ane@26a000000", "compatible", "apple,t8103-ane")
    put("-ts", "/soc/ane@26a000000", "reg-names", "engine")
    put("-tx", "/soc/ane@26a000000", "reg", "2", "6bc04000", "0", "24000")


class UnderLinux(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.dir = pathlib.Path(folder.name)
        cls.ram = os.open(cls.dir / "ram", os.O_RDWR | os.O_CREAT)
        cls.addClassCleanup(os.close, cls.ram)
        os.truncate(cls.ram, RAM_END - RAM_START)
        for addr, value, size in [*((word, 0x3ff, 4) for word in POWER_WORDS), (ACK, 0xcafe0001, 4),
                                  (ENABLE, 0x2000, 4), (RVBAR, 0x1122334455667788, 8)]:
            os.pwrite(cls.ram, value.to_bytes(size, "little"), addr - RAM_START)

        (cls.dir / "initramfs").write_bytes(initramfs())
        cls.qemu("-machine", "dumpdtb=tree")
        add_engine(cls.dir / "tree")
        cls.console = cls.qemu("-dtb", "tree", "-kernel", ARM64 / "vmlinuz", "-initrd", "initramfs",
                               "-append", "console=ttyAMA0 mem=512M quiet panic=-1 NO_COLOR=1")

    @classmethod
    def qemu(cls, *options):
        size = f"{(RAM_END - RAM_START) >> 20}M"
        return subprocess.run(
            ["qemu-system-aarch64", "-machine", "virt,memory-backend=ram", "-cpu", "cortex-a57",
             "-object", f"memory-backend-file,id=ram,size={size},mem-path=ram,share=on", "-m", size,
             "-nographic", "-nic", "none", "-no-reboot", *options], cwd=cls.dir, check=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, errors="replace",
            timeout=600).stdout

    def step(self, name, status):
        found = re.search(rf"<{name}>\n(.*?)</(\d+)>", self.console, re.DOTALL)
        self.assertTrue(found, self.console)
        self.assertEqual(int(found[2]), status, found[1])
        return found[1]

    def peek(self, addr):
        return int.from_bytes(os.pread(self.ram, 4, addr - RAM_START), "little")

    def test_the_kernels_device_tree_gives_the_engine(self):
        self.assertIn("/dev/mem, with the node ane@26a000000", self.step("info", 0))

    def test_values_pass_both_ways(self):
        self.assertRegex(self.step("read", 0), "(?s)0xcafe0001.*0x1122334455667788")
        self.step("write", 0)
        self.assertEqual((self.peek(ENABLE), self.peek(0x26bd00000)), (0x3000, 0xabcdef01))

    def test_nothing_is_written_without_consent(self):
        self.assertIn("read-only", self.step("read-only", 2))
        self.assertEqual(self.peek(ACK), 0xcafe0001)

    def test_the_kernels_refusals_are_explained(self):
        self.assertIn("iomem=relaxed", self.step("ram", 2))
        self.assertIn("it takes root", self.step("user", 2))

    def test_a_bus_error_is_survived(self):
        self.assertIn("bus error", self.step("hole", 2))

    def test_runtime_power_is_held_and_put_back(self):
        self.assertEqual(self.step("restored", 0), "auto\n")
        self.assertRegex(self.step("killed", 0), "(?s)on\n.*auto\n")
