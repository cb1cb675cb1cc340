"""Where the islands search: the most crowded cells of each pair of columns, shared out among the conclusions."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int32

from evomine.rules.index import Bins
from evomine_kernels.rule_counts import UNUSED

_STRETCHES, _CATEGORIES = 6, 24
_PROMISING = 3.0  # standard deviations
_MOST_CELLS = 2**24


class Niches(NamedTuple):
    """A cell is a column, a first bin and a last bin."""

    cells: Int32[np.ndarray, "niches 3 3"]  # a conclusion, a premise, and a promising second premise if there is one
    partners: Int32[np.ndarray, "columns columns"]  # for each conclusion, the columns most related to it first


def find_niches(bins: Bins, allowed: Bool[np.ndarray, "columns columns"], count: int) -> Niches:
    spans = [_spans(bins, column) for column in range(len(allowed))]
    width = max(map(len, spans))
    used = np.arange(width)[None, :] < np.array([len(span) for span in spans])[:, None]
    members = _members(bins, spans)
    together = np.zeros((used.size, members.shape[0]), np.float32)
    together[used.ravel()] = members @ members.T
    ordered = np.array([attribute.ordered for attribute in bins.attributes])
    starts = np.cumsum([0, *map(len, spans)])
    found, partners = [], np.zeros(allowed.shape, np.int32)
    for column in np.flatnonzero(allowed.any(axis=1)):
        observed = together[:, starts[column] : starts[column + 1]].reshape(len(allowed), width, -1)
        excess = np.where((used & allowed[column][:, None])[..., None], _excess(observed), -np.inf)
        partners[column] = np.argsort(-excess.max(axis=(1, 2)), kind="stable")
        # A cell beside a fuller one mostly leads to the same rule, so it waits its turn.
        appeal = np.where(excess > 0, excess * np.where(_is_peak(excess, ordered, ordered[column]), 1, 0.4), excess)
        # Where all is noise, this spreads the islands over as many pairs as it can.
        appeal = appeal - (appeal < appeal.max(axis=(1, 2), keepdims=True))
        best = np.argsort(-appeal, axis=None, kind="stable")[: min(count, np.isfinite(appeal).sum())]
        for turn, (other, lead, follow) in enumerate(np.column_stack(np.unravel_index(best, appeal.shape)).tolist()):
            # Every conclusion gets one island before any gets two.
            priority = (turn == 0, max(appeal[other, lead, follow], 0) / (1 + turn))
            found.append((priority, starts[column] + follow, starts[other] + lead))
    found.sort(key=lambda niche: niche[0], reverse=True)
    chosen = np.array([found[niche % len(found)][1:] for niche in range(count)])
    cells = np.array([(column, *span) for column, own in enumerate(spans) for span in own] + [(UNUSED, 0, 0)], np.int32)
    owners = cells[:-1, 0]
    follow, lead = owners[chosen.T]
    thirds = _third_cells(members, chosen, allowed[follow][:, owners] & (owners[None, :] != lead[:, None]))
    return Niches(cells[np.column_stack([chosen, thirds])], partners)


def _third_cells(members: np.ndarray, pairs: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The cell that most raises the rate of each pair's conclusion, given its premise. -1 if chance could."""
    leading = members[pairs[:, 1]]
    both = leading * members[pairs[:, 0]]
    rate = both.sum(axis=1, keepdims=True) / np.maximum(leading.sum(axis=1, keepdims=True), 1)
    expected = rate * (leading @ members.T)
    excess = (both @ members.T - expected) / np.sqrt(expected * (1 - rate) + 1) * allowed
    return np.where(excess.max(axis=1) > _PROMISING, excess.argmax(axis=1), -1)


def _spans(bins: Bins, column: int) -> list[tuple[int, int]]:
    attribute, edges = bins.attributes[column], bins.edges[column]
    if not attribute.ordered or len(edges) <= _STRETCHES + 1:
        return [(level, level) for level in range(min(len(edges) - 1, _CATEGORIES))]
    counts = np.add.reduceat(attribute.counts, edges[:-1])
    stretch = (np.cumsum(counts) - counts / 2) * _STRETCHES // max(counts.sum(), 1)
    firsts = np.flatnonzero(np.diff(stretch, prepend=-1)).tolist()
    return [(first, stop - 1) for first, stop in zip(firsts, [*firsts[1:], len(counts)], strict=True)]


def _members(bins: Bins, spans: list[list[tuple[int, int]]]) -> np.ndarray:
    """One row of ones and zeros for each span. A very wide table is thinned."""
    step = -(-sum(map(len, spans)) * len(bins.attributes[0].levels) // _MOST_CELLS)
    return np.array(
        [
            attribute.holds(bins.levels(column, *span))[::step]
            for column, attribute in enumerate(bins.attributes)
            for span in spans[column]
        ],
        np.float32,
    )


def _excess(observed: Float64[np.ndarray, "columns lead follow"]) -> np.ndarray:
    """How many standard deviations fuller each cell is than if its two columns were independent."""
    total = np.maximum(observed.sum(axis=(1, 2), keepdims=True), 1)
    lead, follow = observed.sum(axis=2, keepdims=True) / total, observed.sum(axis=1, keepdims=True) / total
    expected = lead * follow * total
    return (observed - expected) / np.sqrt(expected * (1 - lead) * (1 - follow) + 1)


def _is_peak(excess: np.ndarray, leads_ordered: np.ndarray, follow_ordered: bool) -> np.ndarray:
    padded = np.pad(excess, ((0, 0), (1, 1), (1, 1)), constant_values=-np.inf)
    along_lead = np.maximum(padded[:, :-2, 1:-1], padded[:, 2:, 1:-1]) <= excess
    along_follow = np.maximum(padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]) <= excess
    return (along_lead | ~leads_ordered[:, None, None]) & (along_follow | (not follow_ordered))
