"""The default search: take the shape that recurs most beyond chance, set its matches aside, and repeat."""

import numpy as np
from jaxtyping import Bool

from evomine.base.progress import progress_bar
from evomine.patterns.episodes import Episodes, Iteration, Request
from evomine.patterns.grid import Grid, Spans
from evomine.patterns.recording import Channels
from evomine.patterns.seeking import OVERLAP, Seed, Seeker

_MOST_SEEDS = 12
_FIRST_SURPRISE, _LATER_SURPRISE = 3.0, 2.0
_OTHER_BAND = 0.25
_LEAST_CELLS = 12


def recurring_episodes(channels: Channels, grid: Grid, request: Request) -> Episodes:
    # Level is left to the grouping: a wandering series revisits its levels in ways that no surrogate mimics.
    normalize = "z" if request.normalize == "z" else "offset"
    seekers: dict[int, Seeker] = {}
    proposals: dict[int, Seed] = {}
    accepted: dict[int, list[Seed]] = {}
    taken, votes, iterations = np.zeros(len(grid), bool), np.zeros(len(grid) + 1), list[Iteration]()
    cuts, comparisons, first_worth = np.zeros(0, int), 0, 0.0

    def consider(band: int) -> None:
        seed, seeker = seekers[band].propose(), seekers[band]
        # The more stretches there were to choose a seed from, the more surprising it must be.
        choices = len(request.bands) * len(grid) * seeker.explored_share / seeker.lengths.typical
        needed = np.log(max(1, choices)) + (_LATER_SURPRISE if band in accepted else _FIRST_SURPRISE)
        proposals.pop(band, None)
        if seed is not None and seed.surprise > needed and len(seed.matches) >= request.min_members:
            proposals[band] = seed

    def worth(band: int) -> float:
        return proposals[band].merit / seekers[band].explored_share

    with progress_bar("Seeking", len(request.bands) + _MOST_SEEDS, show=request.progress) as advance:
        for band, lengths in enumerate(request.bands):
            if len(grid) >= max(_LEAST_CELLS, 2 * lengths.shortest):
                seekers[band] = Seeker(grid, lengths, normalize, request.smoothing or 1, request.seed)
                consider(band)
                if band not in proposals:
                    comparisons += seekers.pop(band).comparisons
            advance(1)
        stale: set[int] = set()
        while proposals and len(iterations) < _MOST_SEEDS:
            band = max(proposals, key=worth)
            if band in stale:  # setting matches aside can only lower a band's worth, so only the leader is redone
                stale.remove(band)
                seekers[band].exclude(taken)
                consider(band)
                continue
            if band not in accepted and worth(band) < _OTHER_BAND * first_worth:
                del proposals[band]  # between the occurrences of a long shape there are always scraps
                continue
            first_worth = first_worth or worth(band)
            seed, before = seekers[band].refined(proposals[band], taken), taken.copy()
            matched = seekers[band].spans(seed.matches, np.array([seed.ends]))
            placed = _place(matched, taken, seekers[band].lengths.shortest, grid)[1]
            if len(placed) < request.min_members:
                del proposals[band]
                taken = before
                continue
            accepted.setdefault(band, []).append(seed)
            np.add.at(votes, matched[: len(seed.matches)].ravel(), 1)
            cuts, stale = np.union1d(cuts, placed), set(proposals)
            iterations.append(Iteration.of(votes, cuts, len(placed) + (iterations[-1].segments if iterations else 0)))
            advance(1)
    episodes = _competing(grid, {band: (seekers[band], seeds) for band, seeds in accepted.items()})
    comparisons += sum(seeker.comparisons for seeker in seekers.values())
    return episodes._replace(iterations=iterations, comparisons=comparisons)


def _competing(grid: Grid, found: dict[int, tuple[Seeker, list[Seed]]]) -> Episodes:
    """Every seed is sought in the whole series, and each stretch goes to the seed that it matches best."""
    taken, nothing = np.zeros(len(grid), bool), np.zeros((0, 2), int)
    parts = [(nothing, nothing, nothing[:, 0], nothing[:, 0])]
    for band, (seeker, seeds) in found.items():
        matched, owner = seeker.matches(seeds)
        kept, spans = _place(matched, taken, seeker.lengths.shortest, grid)
        parts.append((spans, matched[kept], owner[kept] + _MOST_SEEDS * band, np.full(len(kept), band)))
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    spans, matched, family, bands = (column[np.argsort(columns[0][:, 0])] for column in columns)
    return Episodes(spans, matched, family, bands, {band: seeker.level for band, (seeker, _) in found.items()}, [], 0)


def _place(matched: Spans, taken: Bool[np.ndarray, " cells"], shortest: int, grid: Grid) -> tuple[np.ndarray, Spans]:
    """Take each match in turn, less what its ends share with earlier ones, unless that is too much."""
    kept, spans = [], []
    for index, (first, stop) in enumerate(matched.tolist()):
        if taken[(first + stop) // 2]:
            continue
        free = np.flatnonzero(~taken[first:stop])
        if len(free) < (1 - OVERLAP) * (stop - first) or free[-1] - free[0] >= len(free):
            continue
        start, end = first + int(free[0]), first + int(free[-1]) + 1
        if end - start < shortest:  # it may still fit if it moves away from its neighbour
            start, end = (start, start + shortest) if start > first else (end - shortest, end)
            if not grid.holds(np.array(start), np.array(end)) or taken[start:end].any():
                continue
        taken[start:end] = True
        kept.append(index)
        spans.append((start, end))
    return np.array(kept, int), np.array(spans, int).reshape(-1, 2)
