"""What is worked out only when someone asks: a series' vocabulary, its fronts, and the evidence for a sentence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from jaxtyping import Float32, Float64, Int

from evomine.base.blocks import Engine, Members, groups_of, host_engine, map_arrays
from evomine.data.blocks.long_series import LongSeries
from evomine.summaries.describe import Description
from evomine.summaries.language.grammar import Grammar, R, S, grammars_of
from evomine.summaries.language.spaces import Layout
from evomine.summaries.language.vocabulary import KEYS, Vocabulary
from evomine.summaries.prepare.blocks import Block, Prepared, prepare
from evomine.summaries.settings import MEASURES, Profile
from evomine.summaries.solve.scoring import Scored, score_all
from evomine.summaries.solve.views import Graded, grade
from evomine.summaries.tabulate.pareto import first_front, pareto_fronts
from evomine.summaries.tabulate.sentences import Numbered, rounded
from evomine.trends.attributes import Attributes
from evomine.trends.table import Trends, by_series
from evomine_kernels.fuzzy import conjunction, joined
from evomine_kernels.pieces import Pieces

_SENTENCES_AT_ONCE = 2**19


class Evidence(NamedTuple):
    """One sentence, at each sample of its series."""

    grammar: Grammar
    sides: Int[np.ndarray, " 4"]
    q: Float32[np.ndarray, " samples"]
    s: Float32[np.ndarray, " samples"]
    second_qualifier: Float32[np.ndarray, " samples"]  # 1 if it has none
    phase: Float64[np.ndarray, " samples"] | None  # in the cycle of a calendar sentence


@dataclass(frozen=True, eq=False)
class Subject:
    """One series of a description. It is solved again, alone, for whatever its block did not keep."""

    description: Description
    index: int

    @cached_property
    def series(self) -> LongSeries:
        return self.description.subjects.series[self.index]

    @property
    def layout(self) -> Layout:
        return self.description.blocks[self.description.places[self.index, 0]].layout

    @property
    def profile(self) -> Profile:
        return self.layout.settings.profile

    @cached_property
    def mean_durations(self) -> dict[str, float]:
        """Of the trends at each scale that the series has."""
        number, row = self.description.places[self.index]
        means = {name: float(own[row, 0]) for name, own in self.description.blocks[number].mean_durations.items()}
        return {name: mean for name, mean in means.items() if not np.isnan(mean)}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        subjects = self.description.subjects
        number, row = self.description.places[self.index]
        layout = self.layout
        fitted = self.description.blocks[number].vocabulary
        attributes = {
            key: dict(zip(layout.words.names(key), map(tuple, fitted[key].corners[row].tolist()), strict=True))
            for key in sorted(fitted, key=KEYS.index)
            if fitted[key].known[row, 0]
        }
        attributes |= {"time_of_day": dict(layout.words.time_of_day)} if "day" in layout.cycles else {}
        attributes |= {"day": dict(layout.words.day)} if {"day", "week"} & set(layout.cycles) else {}
        attributes |= subjects.vocabularies[subjects.vocabulary_of[self.index]]
        offset = float(subjects.series.log_offsets[self.index])
        plain = np.isnan(offset) or self.profile.quantile_labels
        return Vocabulary(attributes, subjects.series.unit, None if plain else offset, layout.words.measure)

    @cached_property
    def graded(self) -> Graded:
        return Engine().solve(grade, self._prepared.block, self.layout, 1)

    def drawn_lines(self, scale: str) -> Float64[np.ndarray, " samples"]:
        """Each sample's place on its trend's line, in the user's units."""
        trends, lines, *_ = self.graded.scales[scale]
        scaled = self.graded.segmented.scaled
        clock = self._prepared.block.series.axis.clock
        standardised = trends.repeat(lines.value) + trends.repeat(lines.slope) * (clock - trends.repeat(lines.time))
        return self.series.in_user_units(self._real(scaled.centre + scaled.spread * standardised))

    def trend_starts(self, scale: str) -> Int[np.ndarray, " trends"]:
        trends = self.graded.scales[scale].trends
        return trends.starts[trends.used]

    def evidence(self, space: int, sentence: int) -> Evidence:
        grammar = grammars_of(self.layout)[space]
        view = self.graded.views[space]
        sides = grammar.sides[sentence]
        parts = np.array([[sides[R], sides[S], [sides[1], -1]]])
        q, s, second = self._real(view.rows.repeat(joined(view.degrees, parts, self.layout.settings.t_norm)))
        cycle = self._prepared.block.cycles.get(grammar.space.cycle)
        return Evidence(grammar, sides, q, s, second, cycle and self._real(cycle.bins.repeat(cycle.phase)))

    def evidence_table(self, evidence: Evidence) -> pd.DataFrame:
        """The trends that meet the qualifier, split at any gap that their scale is too coarse to show."""
        block = self._prepared.block.series
        opens = block.axis.opens_run.copy()
        opens[0, self.trend_starts(evidence.grammar.space.scale)] = True
        trends = Pieces.opened_by(opens, block.axis.size, opens.shape[1])
        found = Trends.of(np.array([self.index]), Attributes.of(block, trends, self.layout.words.measure))
        time = self._real(block.axis.durations * block.axis.step)
        agreeing = conjunction(evidence.q, evidence.s, self.layout.settings.t_norm)
        inside, agreed = (np.add.reduceat(part * time, found.first) for part in (evidence.q, agreeing))
        share = agreed / np.where(inside > 0, inside, 1)
        table = found.table(self.description.subjects.series)
        table = table.assign(qualified=inside / table["duration"], agreement=share, supports=rounded(share) >= 0.5)
        return table[inside > 0].reset_index(drop=True)

    @cached_property
    def _prepared(self) -> Prepared:
        return next(prepare(self.description.subjects, np.array([self.index])))

    def _real(self, padded: np.ndarray) -> np.ndarray:
        return padded[0, ..., : len(self.series.values)]


def front_rows(description: Description, chosen: Members, *, first_only: bool) -> pa.Table:
    """Every true sentence of the chosen series that their searches met, by series and then by front."""
    engine = host_engine()

    def rows(members: Members, _: int) -> pa.Table:
        numbered = _true_sentences(description, members)
        fronts = _fronts(numbered, first_only)
        order = np.lexsort([-numbered.measures[:, 2], -numbered.measures[:, 0], fronts, numbered.series])
        order = order[fronts[order] > 0]
        numbered = map_arrays(lambda column: column[order], numbered)
        return pa.table(
            numbered.columns(description.subjects, Subject(description, members[0]).layout) | {"front": fronts[order]}
        )

    table = pa.concat_tables(engine.map(rows, _small_blocks(description, chosen)))
    return table.take(table["series"].to_numpy().argsort(kind="stable"))


def true_measures(description: Description, index: int) -> Float64[np.ndarray, "sentences 4"]:
    return _true_sentences(description, np.array([index])).measures


def history_of(description: Description) -> pd.DataFrame:
    """The best of each measure in each generation of each search."""
    settings = description.subjects.settings
    tables = []
    for block in description.blocks:
        kept = description.space[block.members] > 0
        for number, searched in block.searches.items():
            space = grammars_of(block.layout)[number].space
            best = np.where(np.isfinite(searched.best), searched.best, 0)[kept].astype(float)
            series, generations, objectives = best.shape
            names = ["score"] if settings.profile.curated and settings.search == "ga" else MEASURES[:objectives]
            columns = {"generation": np.tile(np.arange(generations), series)}
            columns |= {f"best_{name}": best[..., place].ravel() for place, name in enumerate(names)}
            owners = block.members[kept].repeat(generations)
            labels = {"series": description.subjects.series.names[owners], "kind": space.kind, "scale": space.scale}
            tables.append(pd.DataFrame(columns | labels, owners))
    return pd.concat(tables).sort_index(kind="stable", ignore_index=True) if tables else pd.DataFrame()


def _small_blocks(description: Description, chosen: Members) -> Iterator[tuple[Members, int]]:
    for group in groups_of(description.places[chosen, 0]):
        layout = description.blocks[description.places[chosen[group[0]], 0]].layout
        height = max(_SENTENCES_AT_ONCE // sum(len(grammar.sides) for grammar in grammars_of(layout)), 1)
        height = min(height, Engine().height_for(int(description.subjects.series.sizes[chosen[group]].max())))
        for members in np.split(chosen[group], range(height, len(group), height)):
            yield members, height


def _score_views(block: Block, layout: Layout) -> tuple[Scored, ...]:
    views = zip(grade(block, layout).views, grammars_of(layout), strict=True)
    return tuple(score_all(view, grammar, layout, block.met.get(n)) for n, (view, grammar) in enumerate(views))


def _true_sentences(description: Description, members: Members) -> Numbered:
    """Of series from one block."""
    blocks, places = description.places[members].T
    solved = description.blocks[blocks[0]]
    block = next(prepare(description.subjects, members)).block
    block = block._replace(met={space: searched.met[places] for space, searched in solved.searches.items()})
    parts = []
    for number, scored in enumerate(Engine().solve(_score_views, block, solved.layout, len(members))):
        rows, quantifier, sentence = scored.true.nonzero()
        measures = rounded(np.column_stack([scored.truth[scored.true], scored.others[rows, sentence]]))
        shares = (scored.share[rows, sentence], scored.focus[rows, sentence])
        parts.append(Numbered(members[rows], np.full(len(rows), number), sentence, quantifier, measures, *shares))
    return by_series(parts)


def _fronts(numbered: Numbered, first_only: bool) -> Int[np.ndarray, " sentences"]:
    """With `first_only`, 0 for all the later ones."""
    sizes = np.unique(numbered.series, return_counts=True)[1]
    kept = np.arange(sizes.max(initial=0))[None] < sizes[:, None]
    measures = np.zeros((*kept.shape, 4))
    measures[kept] = numbered.measures
    return (first_front if first_only else pareto_fronts)(measures, kept)[kept].astype(np.int64)
