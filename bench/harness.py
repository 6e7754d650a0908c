"""Times whole processes, and records rows of results."""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Command = Sequence[object]


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run(command: Command, env: Mapping[str, str] | None = None) -> Run:
    words = [str(word) for word in command]
    began = time.perf_counter()
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, words)
    seconds = time.perf_counter() - began
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def medians(measures: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, float]:
    """Takes the measures in turn, so that a drift of the machine touches them all alike."""
    rounds = [{name: measure() for name, measure in measures.items()} for _ in range(repeats)]
    return {name: statistics.median(each[name] for each in rounds) for name in measures}


def seconds_of(command: Command, env: Mapping[str, str] | None = None) -> Callable[[], float]:
    return lambda: run(command, env).seconds


def evict(*paths: Path) -> None:
    """Drops files from the page cache."""
    for path in paths:
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    try:
        gpu = run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).output.strip()
    except (OSError, subprocess.CalledProcessError):
        gpu = "no GPU"
    version = run(["gdal_gpu_burn", "--version"]).output.strip()
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {names[0] if names else 'unknown'}; {gpu}; {version}"


def has_gpu() -> bool:
    machine = hardware()
    return "no GPU" not in machine and "CPU-only" not in machine


@dataclass
class Report:
    path: Path | None
    rows: dict[str, Mapping[str, Any]] = field(default_factory=dict)

    def add(self, name: str, figures: Mapping[str, Any]) -> None:
        self.rows[name] = figures
        shown = (
            f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}"
            for key, value in figures.items()
        )
        print(f"{name}: {', '.join(shown)}", flush=True)
        if self.path:
            self.path.write_text(json.dumps(self.rows, indent=1) + "\n")


def make_parser(about: str | None, rows: Collection[str], *before: str) -> argparse.ArgumentParser:
    """The arguments that all benchmarks take. `before` names paths that precede the folder."""
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in *before, "folder":
        parser.add_argument(name, type=Path)
    parser.add_argument("--rows", nargs="+", choices=rows, default=list(rows))
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=3, metavar="N")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    return parser


def start(options: argparse.Namespace, **setting: object) -> Report:
    """Makes the working folder, and a report whose first row names the machine."""
    options.folder.mkdir(parents=True, exist_ok=True)
    report = Report(options.json)
    report.add("setting", {"machine": hardware(), **setting})
    return report
