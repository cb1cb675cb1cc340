"""A block's sentences as columns. Each distinct sentence is worded once."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Float64, Int

from evomine.summaries.language.grammar import Grammar, grammars_of
from evomine.summaries.language.spaces import Layout
from evomine.summaries.language.wording import BANDS, Sentence, in_words, occasion_word, side_text
from evomine.summaries.prepare.blocks import Prepared
from evomine.summaries.prepare.subjects import Subjects
from evomine.summaries.settings import DAY, HOUR, MEASURES, QUANTIFIERS
from evomine.summaries.solve.program import Solution
from evomine.summaries.tabulate.pareto import pareto_fronts

_UNITS = {"days": DAY, "hours": HOUR, "minutes": 60.0, "seconds": 1.0}
_ENOUGH_UNITS = 10
_DIGITS = 5  # those that float32 leaves in doubt must not decide who dominates whom


class Wording(NamedTuple):
    text: str
    quantifier: str
    qualifier: str
    summariser: str
    kind: str
    scale: str
    weighting: str
    length: float
    counted: str  # what the counts are of, unless that is time


WORDING = pa.schema([(name, pa.float64() if name == "length" else pa.string()) for name in Wording._fields])
FRONT_COLUMNS = ["series", "text", *MEASURES, "front", *Wording._fields[1:-1], "focus", "share"]
TABLE_COLUMNS = [*FRONT_COLUMNS, "otherwise", "count", "total", "counted"]


class Numbered(NamedTuple):
    """Sentences, as numbers."""

    series: Int[np.ndarray, " sentences"]
    space: Int[np.ndarray, " sentences"]
    sentence: Int[np.ndarray, " sentences"]  # in its space's grammar
    quantifier: Int[np.ndarray, " sentences"]
    measures: Float64[np.ndarray, "sentences 4"]
    share: Float64[np.ndarray, " sentences"]
    focus: Float64[np.ndarray, " sentences"]

    def columns(self, subjects: Subjects, layout: Layout) -> dict[str, Any]:
        """Those of the fronts but for `front`, with each series as a number."""
        numbers = {"series": self.series, "space": self.space, "sentence": self.sentence}
        numbers |= dict(zip(MEASURES, self.measures.T, strict=True))
        numbers |= {"focus": rounded(self.focus), "share": rounded(self.share)}
        words = _worded(self, subjects, layout)
        return numbers | dict(zip(words.column_names, words.columns, strict=True))


def rounded(values: np.ndarray) -> np.ndarray:
    return values.astype(float).round(_DIGITS)


def tabulate(subjects: Subjects, prepared: Prepared, solution: Solution) -> pa.Table:
    """The table's rows for one block, best first within each series. `space` and `sentence` tell which each is."""
    layout = prepared.layout
    chosen = solution.chosen
    measures = rounded(solution.measures)
    fronts = pareto_fronts(measures, chosen.found)
    rows, places = chosen.found.nonzero()
    if not layout.settings.profile.curated:
        truth, _, covering, _ = measures[rows, places].T
        keys = [-truth, fronts[rows, places]]
        order = np.lexsort([-covering, *(keys[::-1] if layout.settings.search == "ga" else keys), rows])
        places = places[order]
    space, sentence, quantifier, share, focus, otherwise, held, total = (part[rows, places] for part in chosen[1:])
    numbered = Numbered(prepared.members[rows], space, sentence, quantifier, measures[rows, places], share, focus)
    columns = numbered.columns(subjects, layout)
    step = np.broadcast_to(prepared.block.series.axis.step[:, 0], len(prepared.members))[rows]
    columns |= _counts(held, total, columns["counted"], step, subjects.series.unit)
    columns |= {"front": fronts[rows, places], "otherwise": pa.array(rounded(otherwise), from_pandas=True)}
    if layout.settings.profile.curated:
        counts = (_with_commas(columns["count"]), " of ", _with_commas(columns["total"]), " ", columns["counted"])
        columns["text"] = pc.binary_join_element_wise(columns["text"], " (", *counts, ")", "")
    columns |= {name: columns[name].astype(np.int64) for name in ("space", "sentence")}
    return pa.table(columns)


def _counts(held: np.ndarray, total: np.ndarray, counted: pa.Array, step: np.ndarray, unit: str) -> dict[str, Any]:
    """Time is counted in the longest unit of which there are enough, or else in samples."""
    units = _UNITS if unit == "seconds" else {}
    in_steps = np.array([*units.values()])[None] / step[:, None]
    in_steps = np.column_stack([in_steps, np.ones(len(step))])
    enough = rounded(total[:, None] / in_steps) >= _ENOUGH_UNITS
    enough[:, -1] = True
    choice = enough.argmax(axis=1)
    is_time = pc.equal(counted, "")
    size = np.where(is_time.to_numpy(zero_copy_only=False), in_steps[np.arange(len(step)), choice], 1)
    return {
        "count": (held / size).round(2).round().astype(np.int64),
        "total": (total / size).round(2).round().astype(np.int64),
        "counted": pc.if_else(is_time, pa.array([*units, "samples"]).take(choice), counted),
    }


def _with_commas(numbers: np.ndarray) -> pa.Array:
    places, distinct = pd.factorize(numbers)
    return pa.array(list(map("{:,}".format, distinct.tolist())), pa.string()).take(places)


def _worded(numbered: Numbered, subjects: Subjects, layout: Layout) -> pa.Table:
    grammars = grammars_of(layout)
    band = np.searchsorted(BANDS, numbered.share)
    # The series, and any neighbours that its qualifier names, as numbers of what they are called.
    named = np.tile(subjects.called_numbers[numbered.series], (3, 1))
    for number, grammar in enumerate(grammars if layout.neighbours else ()):
        own = np.flatnonzero(numbered.space == number)
        places = grammar.neighbour_places[grammar.sides[numbered.sentence[own], :2]].T
        others = subjects.neighbours.others[numbered.series[own][None], places - 1]
        named[1:, own] = np.where(places > 0, subjects.called_numbers[others], named[:1, own])
    key = ((numbered.sentence.astype(np.int64) * len(grammars) + numbered.space) * 4 + numbered.quantifier) * 4 + band
    for numbers in named if layout.neighbours else named[:1]:
        key = pd.factorize(key)[0] * len(subjects.distinct_called) + numbers
    _, first, places = np.unique(key, return_index=True, return_inverse=True)
    words = subjects.distinct_called[named[:, first]].tolist()
    if not layout.settings.profile.context:
        words[0] = [None] * len(first)
    numbers = (part[first].tolist() for part in (numbered.sentence, numbered.quantifier, band))
    worded = list(map(_wording, map(grammars.__getitem__, numbered.space[first].tolist()), *numbers, *words))
    columns = list(zip(*worded, strict=True)) or [()] * len(WORDING)
    return pa.table(list(map(pa.array, columns, WORDING.types)), schema=WORDING).take(places)


@lru_cache(maxsize=2**14)
def _wording(grammar: Grammar, sentence: int, quantifier: int, band: int, word: str | None, *others: str) -> Wording:
    space = grammar.space
    sides = grammar.sides[sentence].tolist()
    qualifier = [
        label._replace(column=other) if isinstance(label.column, int) else label
        for label, other in zip(grammar.named(sides[:2]), others, strict=False)
    ]
    summariser = grammar.named(sides[2:])
    return Wording(
        in_words(Sentence(space, quantifier, qualifier, summariser, band), word),
        QUANTIFIERS[quantifier],
        side_text(qualifier),
        side_text(summariser),
        space.kind,
        space.scale,
        "duration" if space.by_time else "count",
        2 * 0.5 ** len(summariser),
        occasion_word(qualifier[0]) if space.kind == "calendar" else "" if space.by_time else "trends",
    )
