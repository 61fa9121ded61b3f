"""Times `epistream.scan` on an int8 array beside the command on the same cohort as a bed file.

python benches/arrays.py target/release/epistream
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import epistream
import numpy as np

# Samples and variants.
SHAPES = [(4096, 20_000), (20_000, 4096), (100, 200), (200, 100)]
REPEATS = 7


def medians(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The calls take turns, so that a busy spell slows all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(REPEATS):
        for name, call in calls.items():
            started = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def compare(program: str, samples: int, variants: int, folder: Path) -> None:
    cohort = epistream.simulate(model="null", variants=variants, cases=samples // 2)
    cohort.save(folder / "cohort.bed")
    X, y = np.ascontiguousarray(cohort.genotypes.to_numpy(), np.int8), cohort.trait.to_numpy()
    command = [program, "scan", "--quiet", str(folder / "cohort.bed"), "--out", str(folder / "command")]
    times = medians(
        {
            "command": lambda: subprocess.run(command, check=True),
            "array": lambda: epistream.scan(X, y),
            "array, saved": lambda: epistream.scan(X, y).save(folder / "saved"),
        }
    )
    figures = [f"{name} {1000 * seconds:.0f} ms ({seconds / times['command']:.2f}x)" for name, seconds in times.items()]
    print(f"{samples} samples x {variants} variants: {'; '.join(figures)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for shape in SHAPES:
            compare(sys.argv[1], *shape, Path(scratch))
