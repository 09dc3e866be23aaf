"""What the benchmarks share: the options, running one process on one implementation, and the tables."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNNER = HERE.parent / "build/bin/bench_runner"
ARRAYS = ("in", "inout", "out", "ramp")
EPILOG = """Each implementation is NAME=LIBRARY, the library that its .icd file names. The first is the subject; the
ratio is the best of the others over the subject, so above 1 the subject wins."""

# Costs by name: less is better. An implementation that failed has none.
Figures = dict[str, float]
# Takes an implementation's library, and an empty folder for its caches.
Measurement = Callable[[str, Path], Figures]


class Failure(Exception):
    """An implementation gave no result, or a wrong one."""


def make_parser(description: str | None, only: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, epilog=EPILOG)
    parser.add_argument("implementations", nargs="+", metavar="NAME=LIBRARY", type=implementation)
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help=only)
    parser.add_argument("--rounds", type=int, default=1, help="the best of this many runs counts")
    parser.add_argument("--json", type=Path, help="also write the figures and ratios here")
    return parser


def implementation(text: str) -> tuple[str, str]:
    name, library = text.split("=", 1)
    return name, os.path.abspath(library) if "/" in library else library


def run_on(library: str, home: Path, command: Iterable[object], limit: float = 120) -> str:
    """What one process prints, with `library` as its only driver and `home` as every cache folder."""
    (home / "vendors").mkdir(parents=True, exist_ok=True)
    (home / "vendors/only.icd").write_text(library + "\n")
    folders = ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")
    environment = {
        **os.environ,
        **dict.fromkeys(folders, str(home)),
        "OCL_ICD_VENDORS": str(home / "vendors"),
        "OCL_ICD_FILENAMES": library,
    }
    environment.pop("WEFT_CACHE_DIR", None)
    # A conda-forge driver needs its own, newer libstdc++, which it cannot have once a program has loaded Debian's.
    if prefix := next((folder for folder in Path(library).parents if (folder / "conda-meta").is_dir()), None):
        environment["LD_PRELOAD"] = str(prefix / "lib/libstdc++.so.6")
    words = list(map(str, command))
    try:
        done = subprocess.run(words, env=environment, cwd=home, capture_output=True, text=True, timeout=limit)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(error) from error
    if done.returncode != 0:
        raise Failure(f"exit status {done.returncode}: {(done.stderr or done.stdout).strip()[-400:]}")
    return done.stdout


def read_directives(kernel: Path, device: str, sizes: dict[str, int] | None = None) -> tuple[list[str], float]:
    """The `//!` lines with their sizes worked out, and the kernel's tolerance. `sizes` overrules `let`."""
    names: dict[str, int] = {}
    directives, tolerance = [], 0.0
    for line in kernel.read_text().splitlines():
        if not line.startswith("//!"):
            continue
        word, *rest = line.split()[1:]
        if word == "let":
            names[rest[0]] = (sizes or {}).get(rest[0]) or eval(rest[1 if device == "cpu" else -1], {}, names)
        elif word == "tolerance":
            tolerance = float(rest[0])
        else:
            kept = 1 if word in ARRAYS else 0
            values = [str(eval(text, {}, names)) for text in rest[kept:]]
            directives.append(" ".join([word, *rest[:kept], *values]))
    return directives, tolerance


def read_figures(output: str, tolerance: float = 0) -> Figures:
    """The "name value" lines of a job whose "error" line is within the tolerance."""
    figures = {name: float(value) for name, value in map(str.split, output.splitlines())}
    if not (error := figures.pop("error")) <= tolerance:
        raise Failure(f"wrong result, off by {error:g}")
    return figures


def cell(value: float) -> str:
    return f"{value:11.{1 if value >= 100 else 3}f}" if value < math.inf else "     FAILED"


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.libraries: dict[str, str] = dict(options.implementations)
        self.tables: dict[str, dict[str, Figures]] = {}
        self.failed = False

    def wants(self, name: str) -> bool:
        return not self.options.only or name in self.options.only

    def runner(self, *arguments: object) -> list[object]:
        if not RUNNER.exists():
            sys.exit(f"{RUNNER} is missing; `make benchmarks` builds it")
        return [RUNNER, self.options.device, *arguments]

    def measure(self, label: str, measurement: Measurement) -> dict[str, Figures]:
        """The best of several interleaved runs of each implementation. The last one named runs first."""
        runs: dict[str, list[Figures]] = {name: [] for name in self.libraries}
        for _ in range(self.options.rounds):
            for name in reversed(self.libraries):
                with tempfile.TemporaryDirectory() as home:
                    try:
                        runs[name].append(measurement(self.libraries[name], Path(home)))
                    except Failure as failure:
                        print(f"{label} on {name}: {failure}", file=sys.stderr)
                        runs[name].append({})
        return {
            name: {key: min(run[key] for run in found) for key in found[0]} if all(found) else {}
            for name, found in runs.items()
        }

    def rows(self, label: str, measurement: Measurement) -> dict[str, list[float]]:
        """One row for each figure of a measurement; one row of failures where there is no figure at all."""
        found = self.measure(label, measurement)
        keys = {key: None for figures in found.values() for key in figures} or {label: None}
        return {key: [figures.get(key, math.inf) for figures in found.values()] for key in keys}

    def table(self, title: str, rows: dict[str, list[float]], scale: float) -> None:
        """A row's ratio is 0 where the subject failed. It has none where no other could check the subject."""
        if not rows:
            return
        print(f"\n{title:30}" + "".join(f"{name:>11}" for name in self.libraries) + "    ratio")
        self.tables[title] = {}
        judged = []
        for label, costs in rows.items():
            ratio = min(costs[1:], default=math.inf) / costs[0] if costs[0] < math.inf else 0.0
            verdict = f"{ratio:9.2f}" if ratio < math.inf else " UNCHECKED"
            print(f"{label:30}" + "".join(cell(cost * scale) for cost in costs) + verdict, flush=True)
            figures = {name: cost * scale for name, cost in zip(self.libraries, costs, strict=True)} | {"ratio": ratio}
            self.tables[title][label] = {name: value for name, value in figures.items() if value < math.inf}
            if 0 < ratio < math.inf:
                judged.append(ratio)
            else:
                self.failed = True
        if judged:
            print(f"geometric mean {statistics.geometric_mean(judged):.2f} over {len(judged)} of {len(rows)}")

    def finish(self) -> int:
        """The exit status: 1 where the subject failed or went unchecked."""
        if not self.tables:
            sys.exit(f"nothing is called {' or '.join(self.options.only)}")
        if self.options.json:
            self.options.json.write_text(json.dumps(self.tables, indent=1))
        return int(self.failed)
