"""The stretches of a recording that are least like any of its patterns."""

import numpy as np
from jaxtyping import Float64, Int

from evomine.base.blocks import Engine, ranges, rows_of
from evomine.patterns.episodes import Spans
from evomine.patterns.grouping.catalogue import Catalogue
from evomine.patterns.grouping.mismatch import similarity_of
from evomine.patterns.matching import best_fits
from evomine.patterns.prepare.shapes import Signal

Pieces = Int[np.ndarray, "pieces 2"]  # the first and the past-the-last cell

_MOST = 10
_MOST_PATTERNS = 12
_MOST_PIECES = 4000
_MOSTLY_COVERED = 0.5
_SHORTEST = 0.6  # of the leading pattern's length; less is a pause between two occurrences
_SHORTEST_AT_EDGE = 1.2  # A cycle cut short by a gap or an end is no discord.
_REACH = 0.5  # of a pattern's length: how far from a piece's middle it is tried
_STRETCHES = np.array([0.85, 1, 1.18])
_ODD = 0.05  # the quantile of the occurrences' similarities below which a piece is odd


def find_discords(
    signal: Signal, catalogue: Catalogue, normalize: str, engine: Engine
) -> tuple[Spans, Float64[np.ndarray, " spans"]]:
    """With their similarities, the least first. What lies between the occurrences competes with the occurrences.

    There are none unless the patterns of the leading one's layer cover most of the recording.
    """
    kinds, occurrences = catalogue
    is_leading = kinds.is_listed & (kinds.layer == kinds.layer[:1])
    own = rows_of(occurrences, is_leading[occurrences.pattern])
    spans = np.column_stack(own.spans[1:])
    known = signal.cells.known[0]
    if np.diff(spans).sum() <= _MOSTLY_COVERED * known.sum():
        return rows_of(own.spans, slice(0)), np.zeros(0)

    pieces = _between(spans, known, kinds.shapes.length[0])
    similarity = np.zeros(len(pieces))
    for pattern in np.flatnonzero(is_leading)[:_MOST_PATTERNS]:
        shape = rows_of(kinds.shapes, [pattern])
        length = shape.length[0]
        fits = best_fits(signal, shape, length * _STRETCHES, pieces.mean(axis=1), _REACH * length, normalize, engine)
        similarity = np.maximum(similarity, similarity_of(fits.mismatches.shape))
        # The next pattern could only explain more, so the best explained can go.
        kept = np.sort(similarity.argsort(kind="stable")[:_MOST_PIECES])
        pieces = pieces[kept]
        similarity = similarity[kept]
    usual = similarity_of(own.mismatch.astype(float))
    pieces, similarity = _joined(pieces, similarity, float(np.quantile(usual, _ODD)))
    similarity = np.concatenate([similarity, usual])
    worst = similarity.argsort(kind="stable")[: np.clip(len(similarity) // 4, 1, _MOST)]
    return Spans(np.zeros_like(worst), *np.concatenate([pieces, spans])[worst].T), similarity[worst]


def _between(spans: Pieces, known: np.ndarray, length: float) -> Pieces:
    """The known stretches that no span covers, in pieces of about `length`."""
    is_free = np.pad(known, 1)
    is_free[1 + ranges(spans[:, 0], spans[:, 1] - spans[:, 0])] = False
    first, stop = np.flatnonzero(np.diff(is_free)).reshape(-1, 2).T
    is_inner = np.pad(known, 1)[first] & np.pad(known, 1)[stop + 1]
    is_wide = stop - first >= length * np.where(is_inner, _SHORTEST, _SHORTEST_AT_EDGE)
    counts = is_wide * np.maximum(((stop - first) / length).round(), 1).astype(int)
    stretch = np.arange(len(counts)).repeat(counts)
    shares = (ranges(np.zeros_like(counts), counts)[:, None] + np.arange(2)) / counts[stretch, None]
    return (first[stretch, None] + shares * (stop - first)[stretch, None]).round().astype(int)


def _joined(pieces: Pieces, similarity: np.ndarray, odd: float) -> tuple[Pieces, np.ndarray]:
    """Odd pieces that touch are one discord, as odd as the oddest of them."""
    if not len(pieces):
        return pieces, similarity
    continues = (pieces[1:, 0] == pieces[:-1, 1]) & (np.maximum(similarity[1:], similarity[:-1]) < odd)
    firsts = np.flatnonzero(np.append(True, ~continues))
    spans = np.column_stack([pieces[firsts, 0], np.maximum.reduceat(pieces[:, 1], firsts)])
    return spans, np.minimum.reduceat(similarity, firsts)
