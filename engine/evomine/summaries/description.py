"""Everything that was found about one series, and its rows in the result's tables."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from evomine.summaries.fronts import first_front, fronts_among, fronts_of
from evomine.summaries.neighbours import Neighbourhood
from evomine.summaries.scoring import MEASURES
from evomine.summaries.search import Search, Searched, search_views
from evomine.summaries.selection import Chosen, short_list
from evomine.summaries.sentence import Sentence
from evomine.summaries.significance import move_together
from evomine.summaries.subject import Subject
from evomine.summaries.timeline import owner
from evomine.summaries.views import views_of
from evomine.summaries.wording import in_words, side_text, with_counts
from evomine.trends.table import trend_table

Row = dict[str, Any]
FRONT_COLUMNS = {"series": str, "text": str} | dict.fromkeys(MEASURES, float) | {"front": int}
FRONT_COLUMNS |= dict.fromkeys(["quantifier", "qualifier", "summariser", "kind", "scale", "weighting"], str)
FRONT_COLUMNS |= dict.fromkeys(["length", "focus", "share"], float)
TABLE_COLUMNS = FRONT_COLUMNS | {"otherwise": float, "count": int, "total": int, "counted": str}


@dataclass(frozen=True, eq=False)
class Description:
    subject: Subject
    searched: list[Searched]
    chosen: list[Chosen]

    @cached_property
    def measures(self) -> np.ndarray:
        return np.vstack([np.empty((0, len(MEASURES))), *(one.scored.measures for one in self.searched)])

    def table_rows(self) -> list[Row]:
        offsets = np.cumsum([0, *(len(one.scored.share) for one in self.searched)])
        places = np.array([offsets[one.part] + one.place for one in self.chosen], int)
        rows = []
        for one, front in zip(self.chosen, fronts_among(self.measures, places) if self.chosen else (), strict=True):
            row = self._row(one.sentence, one.part, one.place, front)
            counts = one.sentence.counts(self.subject.series)
            row |= {"otherwise": one.otherwise, "count": counts.held, "total": counts.total, "counted": counts.unit}
            rows.append(row | {"text": with_counts(row["text"], counts)} if self.subject.profile.curated else row)
        return rows

    def front_rows(self, *, first_only: bool = False) -> list[Row]:
        places = _places(self.searched)
        ranked = ((at, 1) for at in first_front(self.measures)) if first_only else enumerate(fronts_of(self.measures))
        rows = [self._row(sentence_at(self.searched, *places[at]), *places[at], front) for at, front in ranked]
        return sorted(rows, key=lambda row: (row["front"], -row["truth"], -row["covering"]))

    def _row(self, sentence: Sentence, part: int, index: int, front: int) -> Row:
        (view, scored, *_), profile = self.searched[part], self.subject.profile
        return dict(zip(MEASURES, scored.measures[index].tolist(), strict=True)) | {
            "series": self.subject.series.name,
            "text": in_words(sentence, self.subject.word if profile.context else None),
            "front": front,
            "quantifier": list(profile.quantifiers)[sentence.quantifier],
            "qualifier": side_text(sentence.qualifier),
            "summariser": side_text(sentence.summariser),
            "kind": view.kind,
            "scale": view.scale.name,
            "weighting": "duration" if view.by_time else "count",
            "length": 2 * 0.5 ** len(sentence.summariser),
            "focus": round(scored.focus[index], 5),
            "share": round(sentence.share, 5),
        }

    def evidence(self, sentence: Sentence) -> pd.DataFrame:
        """The trends that meet the qualifier, split at any gap that their scale is too coarse to show."""
        series, view = self.subject.series, sentence.view
        starts = np.union1d(view.scale.starts, series.run_edges[:-1])
        pieces = np.union1d(starts, view.starts)
        rows, firsts = owner(view.starts, pieces), np.searchsorted(pieces, starts)
        time = self.subject.timeline.total(pieces)
        inside, agreeing = (np.add.reduceat(part[rows] * time, firsts) for part in (sentence.q, sentence.agreeing))
        table = trend_table(series, starts, self.subject.profile.variability)
        share = agreeing / np.where(inside > 0, inside, 1)
        table = table.assign(qualified=inside / table["duration"], agreement=share, supports=share.round(5) >= 0.5)
        return table[inside > 0].reset_index(drop=True)


def describe(subject: Subject, neighbourhood: Neighbourhood | None, search: Search, count: int) -> Description:
    neighbours = neighbourhood.around(subject) if neighbourhood else []
    searched = search_views(views_of(subject, neighbours), subject.profile, search)
    if not subject.profile.curated:
        return Description(subject, searched, _by_front(searched, truth_first=search.method == "ga"))

    @cache
    def linked(column: str) -> bool:
        signals = next(one.signals for one in neighbours if one.name == column)
        return move_together(
            subject.series.standardised, signals, neighbourhood.rivals(subject) if neighbourhood else 1
        )

    return Description(subject, searched, short_list(subject, searched, linked, count))


def sentence_at(searched: list[Searched], part: int, index: int) -> Sentence:
    view, scored, *_ = searched[part]
    return Sentence(view, int(scored.quantifier[index]), scored.sides[index], float(scored.share[index]))


def _places(searched: list[Searched]) -> list[tuple[int, int]]:
    return [(part, index) for part, one in enumerate(searched) for index in range(len(one.scored.share))]


def _by_front(searched: list[Searched], *, truth_first: bool) -> list[Chosen]:
    """Every sentence that the search met, as the paper lists them."""
    if not (places := _places(searched)):
        return []
    measures = np.vstack([one.scored.measures for one in searched])
    keys = [-measures[:, 0], fronts_of(measures)]
    order = np.lexsort([-measures[:, 2], *(keys[::-1] if truth_first else keys)])
    return [Chosen(places[at][0], places[at][1], sentence_at(searched, *places[at]), np.nan) for at in order]
