"""Moves a family's ends to where its members begin and cease to have something in common."""

import numpy as np
from jaxtyping import Bool, Float64

from evomine.patterns.grid import Grid, Spans
from evomine.patterns.scale import Lengths

Ends = tuple[float, float]  # in lengths of a match, from its start
UNMOVED: Ends = (0.0, 1.0)

_STEPS, _MARGIN = 32, 24  # in a match, and beyond each end
_PRICE = 1.7  # of a step; chance earns about 0.8
_MOST_MEMBERS, _MOST_BACKGROUND = 12, 2**14
_BUSIEST = np.linspace(0.3, 0.5, 9)  # where a cycle's activity may centre: most events rise faster than they fade
_LEAST_BACKGROUND, _FILLED = 0.25, 0.96


def shared_ends(level: Grid, members: Spans, free: Bool[np.ndarray, " cells"], lengths: Lengths) -> Ends:
    """DTW is drawn to a shape's boldest part, and hardly sees a quiet lead-in or tail.

    So each step around the nearest members is scored by how far their mean slope and roughness there stand from
    those of the `free` rest of the series, and the stretch with the best total is kept.
    """
    if lengths.cyclic or free.mean() < _LEAST_BACKGROUND:
        return _whole_cycle(level, members, lengths)
    members = members[:_MOST_MEMBERS]
    width = np.diff(members).mean() / _STEPS
    rough = Grid.unbroken(np.abs(np.diff(level.values, axis=0, append=level.values[-1:])))
    places = np.flatnonzero(free)
    places = places[:: 1 + len(places) // _MOST_BACKGROUND]
    usual = _traits(level, rough, places[:, None] + width * np.arange(-1, 2)[None, :])[:, 0]
    centre = np.median(usual, axis=0)
    spread = np.maximum(1.48 * np.median(np.abs(usual - centre), axis=0), 0.3 * usual.std(axis=0) + 1e-9)

    fractions = np.arange(-_MARGIN - 0.5, _STEPS + _MARGIN + 1) / _STEPS
    edges = members[:, :1] + np.diff(members) * fractions[None, :]
    inside = (edges[:, :-2] >= 0) & (edges[:, 2:] <= len(level))
    scores = (
        np.clip((_traits(level, rough, edges) - centre[None, None]) / spread[None, None], -3, 3) * inside[..., None]
    )
    evidence = np.log1p(2 * len(members) * (scores.mean(axis=0) ** 2).mean(axis=1)) - _PRICE
    totals = np.append(0, np.cumsum(evidence))
    first, stop = np.ogrid[: len(totals), : len(totals)]
    fitting = np.abs((stop - first) * width - (lengths.shortest + lengths.longest) / 2)
    allowed = (fitting <= (lengths.longest - lengths.shortest + width) / 2) & (first < 2 * _MARGIN) & (stop > _STEPS)
    gain = np.where(allowed, totals[stop] - totals[first], -np.inf)
    if gain.max() <= max(0, gain[_MARGIN, _MARGIN + _STEPS]):
        return UNMOVED
    best = np.array(np.unravel_index(gain.argmax(), gain.shape))
    return tuple((best - _MARGIN) / _STEPS)


def moved(spans: Spans, ends: Float64[np.ndarray, "#spans 2"], lengths: Lengths, grid: Grid) -> Spans:
    """A span stays as it is where it would come to cross a gap."""
    places = spans[:, :1] + np.diff(spans) * ends
    widths = np.clip(np.diff(places)[:, 0].round(), lengths.shortest, lengths.longest).astype(int)
    first = (places.mean(axis=1) - widths / 2).round().astype(int)
    return np.where(grid.holds(first, first + widths)[:, None], np.column_stack([first, first + widths]), spans)


def _whole_cycle(level: Grid, members: Spans, lengths: Lengths) -> Ends:
    """Members that follow on from each other grow to fill their cycle, which is cut where it is nearest to rest."""
    spacings = np.diff(np.sort(members.mean(axis=1)))
    cycles = spacings[spacings <= lengths.longest]
    if 4 * len(cycles) < len(members):
        return UNMOVED
    span = max(1, _FILLED * np.median(cycles) / np.diff(members).mean())
    members = members[: 4 * _MOST_MEMBERS]
    activity = (np.diff(level.resampled(members, _STEPS), axis=1) ** 2).sum(axis=(0, 2)) ** 2
    starts = activity @ np.arange(1, _STEPS) / _STEPS / (activity.sum() + 1e-30) - span * _BUSIEST
    cuts = np.column_stack([starts, starts + span])[:, :, None] + np.arange(-3, 4)[None, None, :] / _STEPS
    edges = members[:, 0, None, None, None] + np.diff(members)[:, :, None, None] * cuts[None]
    shape = np.median(level.means(edges) - level.resampled(members, 1)[:, None, None], axis=0)
    resting = np.median(level.resampled(members, _STEPS) - level.resampled(members, 1), axis=(0, 1))
    start = starts[((shape - resting[None, None, None, :]) ** 2).sum(axis=(1, 2, 3)).argmin()]
    return start, start + span


def _traits(level: Grid, rough: Grid, edges: np.ndarray) -> Float64[np.ndarray, "spans steps traits"]:
    roughness = np.abs(rough.means(edges))
    return np.concatenate(
        [np.diff(level.means(edges), axis=1), np.log((roughness[:, 1:] + roughness[:, :-1]) / 2 + 0.01)], axis=2
    )
