"""run.py BUILD SECONDS TARGET...: fuzzes each target in turn, and prints a line of figures for it.

What a run learns stays in BUILD/corpus for the next. An input that fails goes to BUILD/faults.
"""

import os
import pathlib
import re
import subprocess
import sys
import tempfile

import seeds

# Hundreds of small allocations for each input make the defaults slow.
ASAN_OPTIONS = "quarantine_size_mb=16:malloc_context_size=0:allocator_may_return_null=1"


def last(pattern, text):
    return (re.findall(pattern, text) or ["0"])[-1]


def fuzz(build, seconds, name):
    """Whether it found no fault."""
    corpus, faults, log = build / "corpus" / name, build / "faults", build / f"{name}.log"
    dictionary, kept = build / f"{name}.dict", seeds.ROOT / "fuzz" / "regressions" / name
    if not corpus.exists():
        seeds.write_seeds(name, corpus, build / "candidates")
    seeds.write_dictionary(name, dictionary)
    faults.mkdir(exist_ok=True)
    command = [build / "fuzz" / name, corpus, *[kept] * kept.exists(), f"-dict={dictionary}",
               f"-max_total_time={seconds}", f"-max_len={seeds.MAX_SIZE}", "-timeout=60",
               "-rss_limit_mb=3072", "-len_control=50", "-entropic=0", "-print_final_stats=1",
               f"-artifact_prefix={faults}/{name}-"]
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as stream:
        environment = {"ASAN_OPTIONS": ASAN_OPTIONS, "UBSAN_OPTIONS": "print_stacktrace=1",
                       **os.environ, "TMPDIR": scratch}
        with subprocess.Popen(command, stdout=stream, stderr=stream, env=environment) as process:
            _, status, usage = os.wait4(process.pid, 0)
    text = log.read_text(errors="replace")
    runs, edges = last(r"executed_units: (\d+)", text), last(r" cov: (\d+)", text)
    print(f"{name:12} {usage.ru_utime + usage.ru_stime:5.0f} CPU seconds {runs:>9} inputs "
          f"{edges:>6} edges  {f'FAULT: see {log}' if status else 'no fault'}", flush=True)
    return not status


def main(build, seconds, *names):
    unknown = set(names) - set(seeds.TARGETS)
    if unknown:
        sys.exit(f"there is no target {min(unknown)}; there are {', '.join(seeds.TARGETS)}")
    # In full, since a target fails, and its input is saved, while it is in another folder.
    build = pathlib.Path(build).resolve()
    return not all([fuzz(build, int(seconds), name) for name in names])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
