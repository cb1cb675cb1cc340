"""Scores a fixed list of sentences on every series of a view."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Int

from evomine.summaries.language.grammar import Grammar, R, S, Sides, codes_of
from evomine.summaries.language.spaces import Layout
from evomine.summaries.solve.views import View
from evomine_kernels.arrays import AnyArray, namespace
from evomine_kernels.fuzzy import (
    NO_LABEL,
    Sentences,
    SummarySums,
    grid_sums,
    measures_from_sums,
    summary_measures,
)

PerSentence = Float32[AnyArray, "series sentences"]


class Grids(NamedTuple):
    """A few grids of qualifiers by summarisers, which hold all of a list of sentences and not much else."""

    grids: list[tuple[np.ndarray, np.ndarray]]
    places: Int[np.ndarray, "*sentences"]  # of the sentences, in the grids' cells end to end

    @staticmethod
    def of(sides: Int[np.ndarray, "*sentences 4"], grammar: Grammar) -> "Grids":
        flat = sides.reshape(-1, 4)
        # Only on the calendar are both sides often conjunctions at once.
        apart = (flat[:, 1] != NO_LABEL) & (grammar.space.kind != "calendar")
        grids = []
        places = np.zeros(len(flat), int)
        cells = 0
        for chosen in (apart, ~apart):
            if chosen.any():
                qualifiers, rows = _distinct(flat[chosen][R])
                summarisers, columns = _distinct(flat[chosen][S])
                grids.append((qualifiers, summarisers))
                places[chosen] = cells + rows * len(summarisers) + columns
                cells += len(qualifiers) * len(summarisers)
        return Grids(grids, places.reshape(sides.shape[:-1]))

    def cells(self, view: View, grammar: Grammar, layout: Layout, *, covered: bool = False) -> PerSentence:
        """Σ (q ∧ s) in each cell, as a share of the view's whole weight. With `covered`, see `grid_sums`."""
        xp = namespace(view.degrees)
        crisp = grammar.space.cycle in layout.crisp
        sums = [
            grid_sums(*grid, view.degrees, view.weights, layout.settings.t_norm, crisp=crisp, covered=covered)
            for grid in self.grids
        ]
        whole = xp.maximum(view.weights.sum(axis=1, keepdims=True), 1e-9)
        return xp.concatenate([grid.reshape(len(grid), -1) for grid in sums], axis=1) / whole


class Scored(NamedTuple):
    """Every sentence of a view, under every quantifier."""

    truth: Float32[AnyArray, "series quantifiers sentences"]
    others: Float32[AnyArray, "series sentences 3"]  # imprecision, covering and appropriateness
    share: PerSentence
    focus: PerSentence
    true: Bool[AnyArray, "series quantifiers sentences"]  # and supported enough to be on the fronts


def measure(
    view: View,
    layout: Layout,
    quantifier: Int[AnyArray, "series sentences"],
    sides: Int[AnyArray, "series sentences 4"],
) -> Float32[AnyArray, "series sentences 4"]:
    """The four measures of each series' own sentences."""
    xp = namespace(view.degrees)
    settings = layout.settings
    measures = summary_measures(
        Sentences(quantifier, sides[R], sides[S]),
        view.degrees[:, :-1],
        view.widths,
        np.array(settings.profile.quantifiers, np.float32),
        weights=view.weights,
        t_norm=settings.t_norm,
        xp=xp,
    )
    return xp.stack(measures, axis=-1)


def shares(view: View, grammar: Grammar, layout: Layout) -> tuple[PerSentence, PerSentence]:
    """The share and the focus of every sentence of the grammar."""
    grids = _whole_grids(grammar)
    agreeing, focus = grids.cells(view, grammar, layout)[:, grids.places].swapaxes(0, 1)
    xp = namespace(focus)
    return xp.minimum(agreeing / focus, 1), xp.minimum(focus, 1)


def score_all(view: View, grammar: Grammar, layout: Layout, met: AnyArray | None) -> Scored:
    """As `measure` would, but by grids, which is many times quicker for a whole grammar."""
    xp = namespace(view.degrees)
    grids = _whole_grids(grammar)
    graded = grids.cells(view, grammar, layout)[:, grids.places]
    at_all = grids.cells(view, grammar, layout, covered=True)[:, grids.places]
    sums = SummarySums(graded[:, 0], graded[:, 1], at_all[:, 0], at_all[:, 1])
    quantifiers = np.array(layout.settings.profile.quantifiers, np.float32)
    sides = xp.asarray(grammar.sides[None])
    sentences = Sentences(np.arange(len(quantifiers))[:, None, None], sides[R], sides[S])
    truth, *others = measures_from_sums(sums, sentences, view.degrees, view.widths, quantifiers, view.weights)
    truth = truth.swapaxes(0, 1)
    true = is_true(truth, sums.qualified[:, None], layout) & has_labels(view.known, grammar.sides)[:, None]
    share = xp.minimum(sums.agreeing / sums.qualified, 1)
    focus = xp.minimum(sums.qualified, 1)
    return Scored(truth, xp.stack(others, axis=-1), share, focus, true if met is None else true & met)


def is_true(truth: AnyArray, focus: AnyArray, layout: Layout) -> AnyArray:
    """Whether a sentence belongs on the fronts."""
    profile = layout.settings.profile
    return (truth >= profile.least_truth) & (focus >= profile.least_focus)


def has_labels(known: Bool[AnyArray, "series labels+1"], sides: Sides) -> Bool[AnyArray, "series sentences"]:
    return known[:, sides[:, 0]] & known[:, sides[:, 1]] & known[:, sides[:, 2]] & known[:, sides[:, 3]]


@lru_cache(maxsize=256)
def _whole_grids(grammar: Grammar) -> Grids:
    """Of each sentence, and of its qualifier alone."""
    alone = np.where(np.arange(4)[None] < 2, grammar.sides, NO_LABEL)
    return Grids.of(np.stack([grammar.sides, alone]), grammar)


def _distinct(side: Int[np.ndarray, "sentences 2"]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct conjunctions, with no column that is all padding; and each sentence's place among them."""
    _, first, places = np.unique(codes_of(side), return_index=True, return_inverse=True)
    return side[first, : 1 + (side[:, 1] != NO_LABEL).any()], places
