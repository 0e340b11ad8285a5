"""Timing two ways of doing one job, and printing the ratios."""

import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

import nbdask as nb

MODELS = [
    nb.models.barabasi_albert,
    nb.models.configuration,
    nb.models.erdos_renyi,
    nb.models.hyperbolic,
    nb.models.kronecker,
    nb.models.watts_strogatz,
]
"""The paper's six."""


@dataclass(frozen=True)
class Comparison:
    """CPU seconds on one core for the same work."""

    work: str
    baseline_seconds: float
    seconds: float
    baseline_stopped: bool = False
    """The baseline was cut short, so the ratio is a lower bound."""

    def __str__(self) -> str:
        ratio = f"{'≥ ' * self.baseline_stopped}{self.baseline_seconds / self.seconds:.1f}×"
        return f"| {self.work} | {self.baseline_seconds:.4g} | {self.seconds:.3g} | {ratio} |"


def total(work: str, parts: Sequence[Comparison]) -> Comparison:
    return Comparison(
        work,
        sum(part.baseline_seconds for part in parts),
        sum(part.seconds for part in parts),
        any(part.baseline_stopped for part in parts),
    )


def timed[Result](job: Callable[[], Result]) -> tuple[Result, float]:
    """The job's result and its CPU seconds, with one BLAS thread."""
    with threadpool_limits(1):
        began = time.process_time()
        result = job()
        return result, time.process_time() - began


def peak_bytes() -> int:
    """The most memory that this process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024)


def print_table(comparisons: Iterable[Comparison]) -> None:
    """Print each row as soon as it is measured."""
    print("| Work | Baseline, s | nbdask, s | Ratio |\n|---|--:|--:|--:|", flush=True)
    for comparison in comparisons:
        print(comparison, flush=True)
