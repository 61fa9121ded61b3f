"""The commands as functions."""

from __future__ import annotations

from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Unpack

from . import _native
from ._call import call_of
from ._data import Data
from ._keywords import with_options_of
from ._outcomes import Cohort, Filtered, Scan, Scored, Summary, Tested
from ._progress import Display

if TYPE_CHECKING:
    from ._options import FilterOptions, RunOptions, ScanOptions, ScoreOptions, SimulateOptions, TestOptions


@with_options_of("scan")
def scan(
    X: Data, y: Data = None, covariates: Data = None, *, quiet: bool = False, **options: Unpack[ScanOptions]
) -> Scan:
    """Filters the variants, scores their combinations, and tests the best.

    Parameters
    ----------
    X
        The genotypes: an array of samples x variants with NaN or -1 for a missing call, a pandas, Polars or Arrow
        table, or paths.
    y
        The trait, unless `X` holds it: an array, a series, a table or a path. Rows are matched by ID where both
        sides have IDs, and otherwise by their order.
    covariates
        As `y`, with a column for each covariate.
    quiet
        Show no progress.
    """
    with Display(quiet) as display:
        return Scan(*_native.scan(call_of("scan", options, genotypes=X, pheno=y, covar=covariates), display))


@with_options_of("scan")
def estimate(
    X: Data, y: Data = None, covariates: Data = None, *, quiet: bool = False, **options: Unpack[ScanOptions]
) -> Summary:
    """Says how much time and memory `scan` would take with these arguments."""
    with Display(quiet) as display:
        return Summary(_native.estimate(call_of("scan", options, genotypes=X, pheno=y, covar=covariates), display))


@with_options_of("filter")
def filter(X: Data, y: Data = None, *, quiet: bool = False, **options: Unpack[FilterOptions]) -> Filtered:
    """Checks each variant's quality and its single-locus association. The arguments are those of `scan`."""
    with Display(quiet) as display:
        return Filtered(*_native.filter(call_of("filter", options, genotypes=X, pheno=y), display))


@with_options_of("score")
def score(
    X: Data, y: Data = None, covariates: Data = None, *, quiet: bool = False, **options: Unpack[ScoreOptions]
) -> Scored:
    """Scores every combination of variants, and keeps the best.

    The arguments are those of `scan`. `variants` may be the outcome of `filter`, or a list of IDs.
    """
    with Display(quiet) as display:
        return Scored(*_native.score(call_of("score", options, genotypes=X, pheno=y, covar=covariates), display))


@with_options_of("test")
def test(
    X: Data,
    y: Data = None,
    covariates: Data = None,
    *,
    candidates: Data,
    quiet: bool = False,
    **options: Unpack[TestOptions],
) -> Tested:
    """Tests candidates for interaction, and gives each a verdict.

    The arguments are those of `scan`. `candidates` is the outcome of `score` or, to replicate, that of another
    cohort's `scan` or `test`. A plain frame with the columns `id_1`, `id_2`, … counts as a list that was chosen
    elsewhere, so only its own length is corrected for.
    """
    call = call_of("test", options, genotypes=X, pheno=y, covar=covariates, candidates=candidates)
    with Display(quiet) as display:
        return Tested(*_native.test(call, display))


# Else pytest would take it for a test of any module that imports it.
test.__dict__["__test__"] = False


@with_options_of("simulate")
def simulate(*, quiet: bool = False, **options: Unpack[SimulateOptions]) -> Cohort:
    """Simulates a cohort with a known interaction."""
    call = partial(call_of, "simulate", options)
    with Display(quiet) as display:
        return Cohort(*_native.simulate(call(), display), call)


@with_options_of("run")
def run(pipeline: str | PathLike[str], *, quiet: bool = False, **options: Unpack[RunOptions]) -> Summary:
    """Runs a YAML pipeline, skipping the steps that are up to date."""
    with Display(quiet) as display:
        return Summary(_native.run(call_of("run", options, pipeline=pipeline), display))
