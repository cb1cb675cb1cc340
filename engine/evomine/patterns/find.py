"""`em.find_patterns`."""

from typing import Any

import numpy as np
import pandas as pd

from evomine.base.devices import device_name, using
from evomine.base.errors import InputError, check_integer, check_number, check_profile, check_seed
from evomine.base.progress import progress_bar
from evomine.data.collection import as_collection, stretched
from evomine.data.long_series import LongSeries
from evomine.data.options import SeriesOptions, given
from evomine.data.series import one_series
from evomine.display.result import Run
from evomine.patterns.clusters import Members, complete_linkage, representative
from evomine.patterns.cutting import cut_series, has_shape
from evomine.patterns.result import Patterns
from evomine.patterns.scale import Grid, Lengths, choose_lengths, cut_out
from evomine.patterns.similarity import dtwsim

_SEARCH_CELLS = 40  # in a pattern of typical length, for cutting and clustering
_SHAPE_CELLS = 250  # in the longest segment, for averaging
_MOST_SEGMENTS = 15_000


def find_patterns(
    series: Any,
    *,
    min_length: int | None = None,
    max_length: int | None = None,
    count: int | None = None,
    profile: str = "default",
    seed: int = 0,
    threshold: float = 0.75,
    min_members: int = 3,
    device: str = "auto",
    progress: bool = False,
    **options: Any,
) -> Patterns:
    """Find the shapes that recur, stretched or squeezed, in one series: an array, a pandas object or a file.

    Lengths are in samples, and by default follow the series' main period. A pattern is at least `min_members`
    segments, every two of them at least `threshold` similar. `count` keeps those that cover most. Other options
    are those of `summarize`.
    """
    reading, seed = SeriesOptions(**options), check_seed(seed)
    count = None if count is None else check_integer("count", count, 1)
    threshold, min_members = check_number("threshold", threshold, 0, 1), check_integer("min_members", min_members, 2)
    settings: dict[str, Any] = {"profile": check_profile(profile), "count": count, "threshold": threshold}
    data = one_series(series, reading)
    lengths = choose_lengths(data, min_length, max_length)
    if len(data.values) > _MOST_SEGMENTS * lengths.shortest:
        raise InputError(
            f"{len(data.values):,} samples in patterns of {lengths.shortest:,} or more could make over "
            f"{_MOST_SEGMENTS:,} segments, which is the limit; raise --min-length, or shorten with --from and --to"
        )
    settings |= {"min_members": min_members, "min_length": lengths.shortest, "max_length": lengths.longest}
    grid = Grid.of(data, max(1, lengths.typical / _SEARCH_CELLS))
    with using(device):
        cutting = cut_series(grid, lengths, threshold, seed, progress)
        cells = np.column_stack([cutting.edges[:-1], cutting.edges[1:]])
        spans = grid.samples_at(cells, data)
        sizes = spans[:, 1] - spans[:, 0]
        fitting = has_shape(cut_out(grid.values, *cells.T)) & (lengths.shortest <= sizes) & (sizes <= lengths.longest)
        cells, spans, sizes = cells[fitting], spans[fitting], sizes[fitting]
        segments = cut_out(grid.without_drift(lengths), *cells.T)
        clusters = complete_linkage(dtwsim(segments, segments, progress=progress), threshold) if len(cells) else []
        clusters = sorted((c for c in clusters if len(c) >= min_members), key=lambda c: -sizes[c].sum())[:count]
        occurrences, shapes = _describe(data, lengths, spans, clusters, progress)
        run = Run(
            seed, device_name(), settings | given(reading), cutting.comparisons + len(cells) * (len(cells) - 1) // 2
        )
    history = pd.DataFrame({"segments": cutting.segment_counts}).rename_axis("iteration").reset_index()
    return Patterns(occurrences, shapes, history, run, data)


def _describe(
    data: LongSeries, lengths: Lengths, spans: np.ndarray, clusters: list[Members], progress: bool
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Each occurrence as a span of samples with its similarity to its representative, and the representatives."""
    grid = Grid.of(data, max(1, np.diff(spans).max(initial=0) / _SHAPE_CELLS))
    level = grid.without_drift(lengths)
    cells = np.searchsorted(grid.clock, np.append(data.clock, np.inf)[spans] - data.step / 2)
    shapes, similarities = [], [np.zeros(0)]
    with progress_bar("Averaging", len(clusters), show=progress) as advance:
        for cluster in clusters:
            members = cut_out(level, *cells[cluster].T)
            shape = representative(members)
            similarities.append(dtwsim(as_collection([shape], "shape"), members)[0])
            shape += cut_out(grid.values, *cells[cluster].T).values.mean()
            scaled = stretched(shape[:, None], round(np.diff(spans[cluster]).mean()))[:, 0]
            shapes.append(data.in_user_units(np.median(data.analysed) + scaled * data.spread))
            advance(1)
    first, stop = spans[np.concatenate([np.zeros(0, int), *clusters])].T
    patterns = np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])
    table = pd.DataFrame(
        {"pattern": patterns, "first": first, "stop": stop, "similarity": np.concatenate(similarities)}
    )
    return table.sort_values(["pattern", "first"], ignore_index=True), shapes
