"""What the functions return."""

import html
import json
from collections.abc import Callable
from os import PathLike
from typing import Any

import polars as pl

from . import _native
from ._progress import Display

ROWS_SHOWN = 10


class Summary:
    """What the command would print."""

    lines: list[str]
    """For people."""
    counts: dict[str, Any]
    """For programs."""

    def __init__(self, text: str) -> None:
        summary = json.loads(text)
        self.lines = summary["lines"]
        self.counts = summary["counts"]

    def __repr__(self) -> str:
        return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in self.lines)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'


class Tabled:
    """The outcome of a stage that gives a table. A later stage takes it where the command takes that table's file."""

    summary: Summary

    def __init__(self, table: _native.Table, summary: str) -> None:
        self._table = table
        self._rows = pl.DataFrame(table)
        self.summary = Summary(summary)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the Parquet table that the command writes, with its metadata."""
        with Display() as display:
            self._table.save(path, display)

    def table_for(self, option: str) -> _native.Table:
        """The table that this stands for as the value of an option."""
        if option not in ("variants", "with", "candidates"):
            raise TypeError(f"{option} cannot be the outcome of a stage; give one of its frames")
        return self._table

    def _best(self) -> pl.DataFrame:
        return self._rows

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        best = self._best().head(ROWS_SHOWN).select(self._table.main_columns())
        return self.summary._repr_html_() + best._repr_html_()


class Filtered(Tabled):
    """The outcome of `filter`."""

    @property
    def variants(self) -> pl.DataFrame:
        """A row for each variant, kept or not."""
        return self._rows


class Scored(Tabled):
    """The outcome of `score`."""

    @property
    def candidates(self) -> pl.DataFrame:
        """The best combinations of each score."""
        return self._rows


class Tested(Tabled):
    """The outcome of `test`."""

    __test__ = False

    @property
    def results(self) -> pl.DataFrame:
        """Each candidate with its tests and its verdict."""
        return self._rows

    @property
    def findings(self) -> pl.DataFrame:
        """The results that lead their clump, and have the verdict `interaction`."""
        return self._rows.filter(pl.col("is_lead"), verdict="interaction")

    def _best(self) -> pl.DataFrame:
        return self._rows if self.findings.is_empty() else self.findings


class Scan(Tested):
    """The outcome of `scan`."""

    variants: pl.DataFrame
    """A row for each variant, kept or not."""
    candidates: pl.DataFrame
    """The best combinations of each score."""

    def __init__(self, scan: _native.Scan, summary: str) -> None:
        self._scan = scan
        self._filtered, candidates, results = scan.tables()
        self.variants = pl.DataFrame(self._filtered)
        self.candidates = pl.DataFrame(candidates)
        super().__init__(results, summary)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the folder that the command writes: the three tables and the report."""
        with Display() as display:
            self._scan.save(path, display)

    def table_for(self, option: str) -> _native.Table:
        return self._filtered if option in ("variants", "with") else super().table_for(option)


class Cohort:
    """The outcome of `simulate`."""

    genotypes: pl.DataFrame
    """A row for each sample, and a column for each variant."""
    trait: pl.Series
    truth: dict[str, Any]
    """What was planted. `causal` names the interacting variants."""
    summary: Summary

    def __init__(self, table: _native.Table, truth: str, summary: str, call: Callable[..., _native.Call]) -> None:
        self.genotypes = pl.DataFrame(table)
        self.trait = self.genotypes.drop_in_place("trait")
        self.truth = json.loads(truth)
        self.summary = Summary(summary)
        self._call = call

    def save(self, path: str | PathLike[str]) -> None:
        """Writes what the command writes: a .parquet, .arrow or .bed cohort, and the truth beside it."""
        with Display() as display:
            _native.save_cohort(self._call(out=path), display)

    def __repr__(self) -> str:
        return repr(self.summary)
