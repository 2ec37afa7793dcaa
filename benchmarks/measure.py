"""Timing calls and processes, and putting the outcome in a row."""

import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from typing import Any, NamedTuple

_ROUNDS = 5
_BURST_SECONDS = 0.05
_SLOW_SECONDS = 1.5


class Timing(NamedTuple):
    seconds: float
    result: Any = None
    peak_bytes: int | None = None


def time_calls(calls, rest=0.1):
    """Each call's median time, after a warm-up, with the first one's peak memory.

    The calls take turns, so that a slow spell of the machine falls on all of them. A slow call is
    its own warm-up, and is not repeated.
    """
    times, results = {}, {}
    for name, call in calls.items():
        start = time.perf_counter()
        results[name] = call()
        times[name] = [time.perf_counter() - start]
    first = next(iter(calls))  # ours, whose warm-up may have included compiling
    quick = [name for name in calls if name == first or times[name][0] < _SLOW_SECONDS]
    for name in quick * _ROUNDS:
        time.sleep(rest)  # the last contender's threads may still be spinning
        times[name].append(_burst(calls[name]))
    timings = {
        name: Timing(statistics.median(times[name][1:] or times[name]), results[name])
        for name in calls
    }
    return timings | {first: timings[first]._replace(peak_bytes=_peak_bytes(calls[first]))}


def _burst(call):
    times = []
    while sum(times) < _BURST_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _peak_bytes(call):
    """Kernels allocate nothing, so NumPy's arrays are all there is."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


# A child inherits its parent's peak memory, so a small process stands between the two.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_process(*command, repeats=1, **variables):
    """The median time and the greatest resident memory of a whole process."""
    arguments = [sys.executable, "-c", _MEASURE, *map(str, command)]
    # The baselines must be found, and kmexp keeps its bytecode as the installed peers do.
    variables |= {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTHONDONTWRITEBYTECODE": ""}
    times, peaks = [], []
    for _ in range(repeats):
        done = subprocess.run(arguments, env=os.environ | variables, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, peak = done.stdout.split()
        times.append(float(seconds))
        peaks.append(int(peak) * (1 if sys.platform == "darwin" else 1024))
    return Timing(statistics.median(times), None, max(peaks))


def time_processes(commands, rounds=3):
    """Each process's median time and greatest memory. They take turns, as in `time_calls`."""
    runs = {name: [] for name in commands}
    for name in [*commands] * rounds:
        runs[name].append(time_process(*commands[name]))
    return {
        name: Timing(
            statistics.median(t.seconds for t in own), None, max(t.peak_bytes for t in own)
        )
        for name, own in runs.items()
    }


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def megabytes(count):
    return "" if count is None else f"{count / 1e6:,.{1 if count < 1e7 else 0}f} MB"


def race_row(work, ours, peers, target, at_most=False, no_more_memory=False):
    """How many times faster we are than the fastest peer or, with `at_most`, how many slower."""
    name, theirs = min(peers.items(), key=lambda peer: peer[1].seconds)
    ratio = ours.seconds / theirs.seconds if at_most else theirs.seconds / ours.seconds
    met = ratio <= target if at_most else ratio >= target
    aim = f"{'≤ ' if at_most else ''}{target:,}×"
    if no_more_memory:
        met, aim = met and ours.peak_bytes <= theirs.peak_bytes, f"{aim}, in no more memory"
    memory = megabytes(ours.peak_bytes)
    if ours.peak_bytes and theirs.peak_bytes:
        memory += f", against {megabytes(theirs.peak_bytes)}"
    decimals = 2 if ratio < 1 else 1 if ratio < 100 else 0
    return {
        "work": work,
        "kmexp": duration(ours.seconds),
        "against": f"{name}, {duration(theirs.seconds)}",
        "ratio": f"{ratio:,.{decimals}f}×" + (" the time" if at_most else ""),
        "target": aim if met else f"{aim} **missed**",
        "peak memory": memory,
    }
