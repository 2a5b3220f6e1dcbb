"""Times whole processes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

LIFTLINE = str(Path(sys.executable).with_name("liftline"))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_gb:.2f} GB"


def measure(*command: object) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - began, cpu_seconds, usage.ru_maxrss * 1024 / 1e9)


def liftline(root: Path, *arguments: object) -> Cost:
    return measure(LIFTLINE, *arguments, "--project", root)


def report(job: str, cost: Cost, note: str = "") -> None:
    print(f"| {job} | {cost} | {note} |", flush=True)
