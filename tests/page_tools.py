"""`bench` times the page of a long program in Chromium; `picture FILE` takes the README's."""

import contextlib
import pathlib
import shutil
import subprocess
import sys
import tempfile

from browsers import Chromium
from support import BIN, ROOT

sys.path.insert(0, str(ROOT / "bench"))
import inputs  # noqa: E402

TASKS = 5000
ACTIONS = {
    "the next task": ["ArrowDown"],
    "the last task": ["End"],
    "a search for conv, key by key": ["/", *"conv"],
    "back to all tasks": ["Escape"],
    "a search for Kw=3, key by key": ["/", *"Kw=3"],
}


def write_page(program, folder):
    page = folder / "page.html"
    subprocess.run([BIN / "anedump", "--html", program, "-o", page], check=True)
    return page


def devtools(browser, method, **params):
    session = browser.call("goog:cdp.getSession", context=browser.context)["session"]
    return browser.call("goog:cdp.sendCommand", method=method, params=params,
                        session=session)["result"]


def cpu_ms(browser):
    """Of the page's own thread, so that other work on the machine does not count."""
    browser.settle()
    metrics = devtools(browser, "Performance.getMetrics")["metrics"]
    return 1000 * next(m["value"] for m in metrics if m["name"] == "TaskDuration")


def write_network(file):
    """Each layer becomes one task."""
    block = ("layer a{0} = conv x{0} kernel=[16,16,3,3]{{ repeat 2304 fp16 0.01 }} pad=1\n"
             "layer x{1} = add a{0} x{0}\n")
    file.write_text(".target h13\n.input x0 fp16 [1,16,32,32]\n" +
                    "".join(block.format(i, i + 1) for i in range(TASKS // 2)) +
                    f".output x{TASKS // 2}\n")


def time_page(browser, page, title, actions):
    print(f"A page of {TASKS} {title}, {page.stat().st_size / 2**20:.1f} MiB; CPU ms")
    browser.open(page, "#t0")
    print(f"  {'loading':34}{(before := cpu_ms(browser)):7.0f}")
    for name, keys in actions.items():
        browser.press(*keys)
        print(f"  {name:34}{(after := cpu_ms(browser)) - before:7.0f}")
        before = after


def bench(browser, folder):
    inputs.write_stream(folder / "long.td", BIN.parent, TASKS, seed=1)
    write_network(folder / "long.txt")
    devtools(browser, "Performance.enable", timeDomain="threadTicks")
    time_page(browser, write_page(folder / "long.td", folder), "varied tasks", ACTIONS)
    time_page(browser, write_page(folder / "long.txt", folder), "tasks and their layers",
              {"to the layers": ["l"], "the last layer": ["End"]})


def picture(browser, folder, name):
    browser.open(write_page(BIN.parent / "dumps/network.hwx", folder), "#t2", size=(1200, 945))
    browser.evaluate("document.activeElement.blur()")
    pathlib.Path(name).write_bytes(browser.screenshot())
    if shutil.which("pngquant"):
        subprocess.run(["pngquant", "--force", "--strip", "--nofs", "-o", name, name], check=True)


if __name__ == "__main__":
    with contextlib.closing(Chromium()) as chromium, tempfile.TemporaryDirectory() as scratch:
        {"bench": bench, "picture": picture}[sys.argv[1]](chromium, pathlib.Path(scratch),
                                                          *sys.argv[2:])
