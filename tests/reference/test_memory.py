"""The heap that each stage takes, as the system counts it, against its budget and its dry run."""

import re
import subprocess
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

BLOCK, SAMPLES = 350, 1200


@pytest.fixture(scope="module")
def flood(tmp_path_factory):
    """Two blocks of tightly linked variants whose every pair across them interacts, and as many variants again."""
    folder, random = tmp_path_factory.mktemp("flood"), np.random.default_rng(1)
    causes = random.binomial(2, 0.45, (2, SAMPLES))
    copies = random.binomial(2, 0.45, (4 * BLOCK, SAMPLES))
    linked = random.random((2 * BLOCK, SAMPLES)) > 0.03
    copies[: 2 * BLOCK][linked] = np.repeat(causes, BLOCK, axis=0)[linked]
    effect = np.where(causes == 1, 1, -1).prod(axis=0)
    columns = {f"v{at}": row.astype(np.int8) for at, row in enumerate(copies)}
    traits = {
        "classes": (random.random(SAMPLES) < 0.5 + 0.2 * effect).astype(np.int8),
        "values": random.normal(0.5 * effect),
    }
    for name, values in traits.items():
        pl.DataFrame({**columns, "phenotype": values}).write_parquet(folder / f"{name}.parquet")
    return folder


def heap_megabytes(binary, folder, command):
    most = 0
    with subprocess.Popen([binary, "--quiet", "--threads", "2", *command.split()], cwd=folder) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            most = max([most, *map(int, re.findall(r"RssAnon:\s+(\d+)", status))])
            time.sleep(0.002)
    assert process.returncode == 0
    return most / 1024


@pytest.mark.parametrize("kind", ["classes", "values"])
@pytest.mark.parametrize(
    ("stage", "options", "megabytes"),
    [("score", "", 100), ("scan", "", 380), ("score", "--top 80000", 150), ("scan", "--top 100000 --alpha 1e-99", 200)],
)
def test_a_search_keeps_its_budget_and_its_rows(epistream, binary, flood, kind, stage, options, megabytes):
    command = f"{stage} {kind}.parquet {options}"
    outs = ["tight.parquet", "ample.parquet"] if stage == "score" else ["tight", "ample"]
    assert heap_megabytes(binary, flood, f"{command} --memory {megabytes}M --out {outs[0]}") < megabytes

    said = epistream(*command.split(), "--threads", 2, "--dry-run", "--out", outs[1], cwd=flood).stderr
    number, unit = re.search(r"Memory: up to ([\d.]+) (MB|GB)", said).groups()
    assert heap_megabytes(binary, flood, f"{command} --out {outs[1]}") < float(number) * {"MB": 1, "GB": 1024}[unit]
    tight, ample = (
        pl.read_parquet(flood / out / "results.parquet" if stage == "scan" else flood / out) for out in outs
    )
    assert len(ample) >= 100_000 and tight.equals(ample)
