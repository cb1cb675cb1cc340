"""Runs a call's series through `prepare`, `solve` and `tabulate`, a block at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from jaxtyping import Float64, Int

from evomine.base.blocks import Engine, Members, ranges
from evomine.base.devices import using
from evomine.data.blocks.many_series import Remarks
from evomine.summaries.language.grammar import Grammar, grammars_of
from evomine.summaries.language.spaces import Layout
from evomine.summaries.prepare.blocks import Block, Prepared, plan_blocks, prepare
from evomine.summaries.prepare.neighbours import Neighbours, Profiles
from evomine.summaries.prepare.subjects import Subjects
from evomine.summaries.settings import Settings
from evomine.summaries.solve.candidates import candidates_of
from evomine.summaries.solve.fitting import Fitted
from evomine.summaries.solve.program import solve
from evomine.summaries.solve.scoring import has_labels
from evomine.summaries.solve.views import grade_as_neighbours
from evomine.summaries.tabulate.sentences import tabulate
from evomine.trends.table import Trends, by_series

# Rough costs in seconds of one core: for each sample, and for each series that is searched.
_SAMPLE_SECONDS = 2e-6
_SEARCH_SECONDS = {True: 0.01, False: 0.3}  # by whether the search is the paper's


class Solved(NamedTuple):
    """What is kept of a block."""

    members: Members
    layout: Layout
    vocabulary: dict[str, Fitted]
    mean_durations: dict[str, Float64[np.ndarray, "series 1"]]
    searches: dict[int, Any]  # by the number of the space
    # For each member: how many sentences it has, how many were scored, and its gaps and short breaks.
    tallies: Int[np.ndarray, "series 4"]


@dataclass(frozen=True, eq=False)
class Description:
    """Everything that was found about a call's series."""

    subjects: Subjects
    blocks: list[Solved]
    rows: pa.Table  # the sentences, by series
    trends: Trends
    space: Int[np.ndarray, " series"]
    evaluations: Int[np.ndarray, " series"]
    remarks: Remarks

    @cached_property
    def places(self) -> Int[np.ndarray, "series 2"]:
        """Each series' block, and its row there."""
        places = np.empty((len(self.space), 2), int)
        for number, block in enumerate(self.blocks):
            places[block.members, 0] = number
            places[block.members, 1] = np.arange(len(block.members))
        return places

    def why_nothing(self) -> np.ndarray:
        """For each series, what to say if it has no sentence."""
        series = self.subjects.series
        curated = self.subjects.settings.profile.curated
        reasons = [
            "No sentence stands out from what chance would give."
            if curated
            else "No sentence that the search met is true.",
            "The trends are too few, or too alike, to compare.",
            "It never changes.",
        ]
        return np.array(reasons, object)[(self.space == 0) * (1 + (series.lowest == series.highest))]


def core_seconds(settings: Settings, series: int, samples: int) -> float:
    """About how long one CPU core takes. 0 for a method of segmentation that cannot run on a device."""
    if settings.method != "bottom_up":
        return 0
    searches = 0 if settings.search == "exhaustive" else series * _SEARCH_SECONDS[settings.profile.eight_bits]
    return samples * _SAMPLE_SECONDS + searches


def describe(
    subjects: Subjects, engine: Engine, transform: str, advance: Callable[[float], None] = lambda _: None
) -> Description:
    """`advance` is told how many series each block held."""
    settings = subjects.settings
    if settings.method != "bottom_up":
        engine = Engine(engine.height)  # they are mostly Python
    if settings.profile.context:
        subjects = replace(subjects, neighbours=Neighbours.of(subjects.series, _profiles(subjects, engine)))
    solved = []
    with _device_for_searches(settings, engine):
        for parts in engine.map(partial(_describe_block, subjects, engine), plan_blocks(subjects, engine)):
            solved += parts
            advance(sum(len(block.members) for block, _, _ in parts))
    blocks, tables, trends = zip(*solved, strict=True)
    rows = pa.concat_tables(tables)
    owners = rows["series"].to_numpy()
    if (owners[1:] < owners[:-1]).any():
        rows = rows.take(owners.argsort(kind="stable"))
    space, evaluations, gaps, breaks = by_series([(block.members, block.tallies) for block in blocks])[1].T
    remarks = Remarks.of(subjects.series, gaps, breaks, transform)
    return Description(subjects, list(blocks), rows, by_series(trends), space, evaluations, remarks)


def _device_for_searches(settings: Settings, engine: Engine) -> AbstractContextManager:
    """A search is always compiled. Beside NumPy it runs on the CPU."""
    return nullcontext() if engine.compiled or settings.search == "exhaustive" else using("cpu")


def _describe_block(
    subjects: Subjects, engine: Engine, members: Members, height: int
) -> list[tuple[Solved, pa.Table, Trends]]:
    found = []
    for prepared in prepare(subjects, members, fixed_shape=engine.compiled):
        block = prepared.block
        searches = {}
        if subjects.settings.search != "exhaustive":
            from evomine.summaries.solve.search import search

            searches = search(block, prepared.layout, subjects.seeds[prepared.members], engine, height)
            block = block._replace(met={number: searched.met for number, searched in searches.items()})
        solution = engine.solve(solve, block, prepared.layout, height)
        rows = tabulate(subjects, prepared, solution)
        trends = Trends.of(prepared.members, solution.trends)
        tallies = _tallies(prepared, solution.known)
        kept = Solved(
            prepared.members, prepared.layout, solution.vocabulary, solution.mean_durations, searches, tallies
        )
        found.append((kept, rows, trends))
    return found


def _tallies(prepared: Prepared, known: tuple[np.ndarray, ...]) -> Int[np.ndarray, "series 4"]:
    layout = prepared.layout
    tallies = np.zeros((len(prepared.members), 4), int)
    for number, (grammar, labels) in enumerate(zip(grammars_of(layout), known, strict=True)):
        # Few series lack any label, so there are few distinct rows to count for.
        packed = np.ascontiguousarray(np.packbits(labels, axis=1))
        _, first, places = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True)
        pairs = has_labels(labels[first], grammar.sides).sum(axis=1)[places]
        tallies[:, 0] += pairs * len(layout.settings.profile.quantifiers)
        tallies[:, 1] += np.minimum(pairs, 1) * _evaluations(layout, number, grammar)
    axis = prepared.block.series.axis
    tallies[:, 2:] = np.hstack([axis.gaps, axis.breaks])
    return tallies


def _evaluations(layout: Layout, number: int, grammar: Grammar) -> int:
    profile = layout.settings.profile
    if layout.settings.search == "exhaustive":
        scored = candidates_of(grammar, layout.short).sides if profile.curated else grammar.sides
        return len(scored) * len(profile.quantifiers)
    from evomine.summaries.solve.search import budgets_of

    budgets = budgets_of(layout)
    return budgets[number].evaluations if number in budgets else len(grammar.sides)


def _profiles(subjects: Subjects, engine: Engine) -> Profiles | None:
    """A first pass over the series, which is needed only if some id has several."""
    series = subjects.series
    if np.bincount(series.groups).max() == 1:
        return None
    labels = max(len(words.as_neighbour(1)) for words in subjects.words)
    profiles = Profiles(np.zeros((labels, len(series.values)), np.float32), *np.empty((2, len(series.values))))

    def fill(members: Members, height: int) -> None:
        block = series.block(members, fixed_shape=engine.compiled)
        layout = Layout(subjects.settings, subjects.words[subjects.words_of[members[0]]])
        arrays = Block(block, {}, subjects.given_corners(members), None, {})
        degrees, standardised = engine.solve(grade_as_neighbours, arrays, layout, height)
        real = np.broadcast_to(block.axis.real, block.values.shape)
        samples = ranges(series.starts[members], series.sizes[members])
        profiles.degrees[: degrees.shape[1], samples] = degrees.swapaxes(0, 1)[:, real]
        profiles.standardised[samples] = standardised[real]
        profiles.durations[samples] = np.broadcast_to(block.axis.durations * block.axis.step, real.shape)[real]

    list(engine.map(fill, engine.blocks(series.sizes, subjects.words_of)))
    return profiles
