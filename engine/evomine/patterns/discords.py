"""The stretches of a series that are least like any of its patterns."""

from itertools import pairwise

import numpy as np
from jaxtyping import Float64

from evomine.patterns.catalogue import Catalogue, Pattern
from evomine.patterns.grid import Spans

_MOST, _MOST_PATTERNS, _MOST_PIECES = 10, 12, 4000
_SHORTEST = 0.6  # of the leading pattern's length; less is a pause between two occurrences
_SHIFTS, _STRETCHES = np.linspace(-0.4, 0.4, 9), (0.85, 1, 1.18)


def discords(catalogue: Catalogue, patterns: list[Pattern]) -> tuple[Spans, Float64[np.ndarray, " spans"]]:
    """The least similar first. What lies between the occurrences competes with the occurrences themselves."""
    spans = np.concatenate([pattern.spans for pattern in patterns])
    pieces = _between(spans, catalogue.grid.run_edges, len(patterns[0].shape.grid))
    similarity = np.zeros(len(pieces))
    for pattern in patterns[:_MOST_PATTERNS] if len(pieces) else ():
        similarity = np.maximum(similarity, _best_fit(catalogue, pattern, pieces))
        if len(pieces) > _MOST_PIECES:  # the next pattern could only explain more, so the explained can go
            kept = np.sort(np.argsort(similarity, kind="stable")[:_MOST_PIECES])
            pieces, similarity = pieces[kept], similarity[kept]
    usual = np.concatenate([pattern.similarities for pattern in patterns])
    pieces, similarity = _joined(pieces, similarity, float(np.quantile(usual, 0.05)), catalogue.grid.run_edges)
    similarity = np.concatenate([similarity, usual])
    worst = np.argsort(similarity, kind="stable")[: min(_MOST, max(1, len(similarity) // 4))]
    return np.concatenate([pieces, spans])[worst], similarity[worst]


def _between(spans: Spans, run_edges: np.ndarray, length: int) -> Spans:
    """The uncovered stretches, in pieces of about `length`. A cycle cut short by a gap or an end is no discord."""
    firsts, stops = np.sort(np.append(spans[:, 1], run_edges[:-1])), np.sort(np.append(spans[:, 0], run_edges[1:]))
    at_edge = np.isin(firsts, run_edges) | np.isin(stops, run_edges)
    wide = stops - firsts >= length * np.where(at_edge, 1.2, _SHORTEST)
    pieces = [
        piece
        for first, stop in zip(firsts[wide], stops[wide], strict=True)
        for piece in pairwise(np.linspace(first, stop, max(1, round((stop - first) / length)) + 1).round())
    ]
    return np.array(pieces, int).reshape(-1, 2)


def _joined(pieces: Spans, similarity: np.ndarray, odd: float, run_edges: np.ndarray) -> tuple[Spans, np.ndarray]:
    """Odd pieces that touch are one discord, as odd as the oddest of them."""
    if not len(pieces):
        return pieces, similarity
    continues = (pieces[1:, 0] == pieces[:-1, 1]) & (np.maximum(similarity[1:], similarity[:-1]) < odd)
    firsts = np.flatnonzero(np.append(True, ~continues) | np.isin(pieces[:, 0], run_edges))
    spans = np.column_stack([pieces[firsts, 0], np.maximum.reduceat(pieces[:, 1], firsts)])
    return spans, np.minimum.reduceat(similarity, firsts)


def _best_fit(catalogue: Catalogue, pattern: Pattern, pieces: Spans) -> Float64[np.ndarray, " pieces"]:
    """The similarity of the best of the pattern's placings over each piece's middle."""
    widths = np.maximum(2, np.round(len(pattern.shape.grid) * np.repeat(_STRETCHES, len(_SHIFTS)))).astype(int)
    shifts = np.tile(_SHIFTS, len(_STRETCHES))
    first = np.round(pieces.mean(axis=1)[:, None] + ((shifts - 0.5) * widths)[None, :]).astype(int)
    placings = np.stack([first, first + widths[None, :]], axis=2)
    inside, similarity = catalogue.grid.holds(placings[..., 0], placings[..., 1]), np.zeros(first.shape)
    if inside.any():
        similarity[inside] = catalogue.similarities(pattern, placings[inside])
    return similarity.max(axis=1)
