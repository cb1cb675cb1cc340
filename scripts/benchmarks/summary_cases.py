from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import evomine as em
from benchmarks.case import Case

Peers = dict[str, Callable[[], Any]]


def summary_case() -> Case:
    rng = np.random.default_rng(0)
    memberships, widths = np.clip(3 * rng.random((32, 1000)) - 1, 0, 1), rng.random(32)
    quantifiers = np.array([[-1, 0, 0.2, 0.4], [0.2, 0.4, 0.55, 0.75], [0.55, 0.75, 1, 2]])
    sentences = em.kernels.Sentences(rng.integers(0, 3, 4096), *rng.integers(0, 32, (2, 4096, 1)))

    def loop() -> list[tuple[float, ...]]:
        found, held = [], memberships > 0
        sums, counts = memberships.sum(axis=1), held.sum(axis=1)
        for quantifier, (r,), (s,) in zip(*(part.tolist() for part in sentences), strict=True):
            share = np.minimum(memberships[r], memberships[s]).sum() / sums[r]
            covering = np.count_nonzero(held[r] & held[s]) / counts[r]
            truth = np.interp(share, quantifiers[quantifier], (0, 1, 1, 0))
            found.append((truth, 1 - (widths[r] * widths[s]) ** 0.5, covering, abs(counts[s] / 1000 - covering)))
        return found

    def ours() -> np.ndarray:
        return np.column_stack(em.kernels.summary_measures(sentences, memberships, widths, quantifiers))

    return Case(ours, lambda: {"a NumPy loop": loop}, partial(np.allclose, atol=1e-4), "sentences", 4096, 4096)


CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "summary scoring": (10, summary_case),
}
