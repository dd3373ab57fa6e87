"""Times whole commands: CPU time and peak memory, with the commands taking turns."""

import collections
import os
import subprocess

Usage = collections.namedtuple("Usage", "seconds mib")

# A child starts with its parent's peak memory on record, so a small program has to start it.
LAUNCHER = os.environ.get("ANE_USAGE", "build/bench/usage")


def run_once(command, times):
    result = subprocess.run([LAUNCHER, str(times), *map(str, command)], stdout=subprocess.PIPE,
                            check=True, text=True)
    seconds, kib = result.stdout.split()
    return Usage(float(seconds) / times, int(kib) / 1024)


def compare(commands, rounds=5, times=1):
    """For each command its best round. Its output is thrown away, and it must exit with 0 or 1."""
    best = [None] * len(commands)
    for _ in range(rounds):
        for index, command in enumerate(commands):
            usage = run_once(command, times)
            best[index] = min(best[index] or usage, usage)
    return best


def heading(title, baseline):
    print(f"\n{title}\n  {'':34}{'CPU ms':>9}{'x ' + baseline:>16}{'at most':>9}{'peak MiB':>10}")


def row(name, usage, baseline, target=None):
    ratio = usage.seconds / baseline.seconds
    missed = "  missed" if target and ratio > target else ""
    print(f"  {name:34}{usage.seconds * 1000:9.1f}{ratio:16.2f}{target or '':>9}{usage.mib:10.1f}"
          f"{missed}", flush=True)
