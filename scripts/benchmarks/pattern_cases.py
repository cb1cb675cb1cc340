from collections.abc import Callable
from typing import Any

import numpy as np

import evomine as em
from benchmarks.case import Case, real_data

_SETTINGS = {"min_length": 150, "max_length": 300, "count": 3}


def _ecg() -> np.ndarray:
    return np.loadtxt(real_data("ecg/mitbih_208_mlii.csv"), skiprows=1)


def locomotif_case() -> Case:
    """The peer takes most of a minute and over 7 GB for each run."""
    series = _ecg()[:20_000]

    def peer() -> list[tuple[int, int]]:
        from locomotif.locomotif import apply_locomotif

        found = apply_locomotif((series - series.mean()) / series.std(), 150, 300, rho=0.8, nb=3)
        return [span for _, members in found for span in members]

    def agree(ours: em.Patterns, theirs: list[tuple[int, int]]) -> bool:
        """Most of what the peer calls an occurrence lies in one of ours."""
        covered = np.zeros(len(series), bool)
        for start, end in ours.occurrences[["start", "end"]].to_numpy():
            covered[start:end] = True
        return bool(np.mean([covered[start:end].mean() for start, end in theirs]) > 0.6)

    return Case(lambda: em.find_patterns(series, **_SETTINGS), lambda: {"LoCoMotif": peer}, agree, "samples", 2e4, 2e4)


def scaling_case() -> Case:
    """A ratio of 1 is linear time, and the target is at most 15 times the time for ten times the samples."""
    beats, rng = _ecg(), np.random.default_rng(0)
    # Played at a wandering speed, so that the recording's repeats are no exact copies.
    clock = np.cumsum(np.repeat(rng.uniform(0.9, 1.1, 1000), 1000))
    series = np.interp(clock % len(beats), np.arange(len(beats)), beats) + rng.normal(0, 0.02, len(clock))

    def run(size: int) -> Callable[[], Any]:
        return lambda: em.find_patterns(series[:size], **_SETTINGS).table["share"].sum()

    def agree(ours: float, shorter: float) -> bool:
        return abs(ours - shorter) < 0.15

    return Case(run(10**6), lambda: {"100,000 samples": run(10**5)}, agree, "samples", 10**6, 10**5)


CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "patterns, LoCoMotif": (20, locomotif_case),
    "patterns, a million samples": (0.67, scaling_case),
}
