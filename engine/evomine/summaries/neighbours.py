"""The other columns of a table, whose state can qualify a sentence about a series."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from evomine.data.columns import is_date, is_number
from evomine.data.long_series import LongSeries
from evomine.summaries.labels import Label
from evomine.summaries.subject import Subject
from evomine.summaries.timeline import owner
from evomine.summaries.vocabulary import memberships

MOST_NEIGHBOURS = 8
_MOST_STATES = 6
_SLOPES = ("decreasing", "constant", "increasing")
_CELLS = 512
_WORTH_A_LOOK = 4.5  # standard errors of a correlation


class Neighbour(NamedTuple):
    name: str
    labels: list[Label]
    degrees: Float[np.ndarray, "labels samples"]  # on the samples of the series that is described
    signals: Float[np.ndarray, "signals samples"]  # the numbers behind them


def column_and_id(name: str, columns: Collection[str]) -> tuple[str, str]:
    """A series' name is its column's, and then any id in brackets."""
    cuts = [len(name), *(at for at in range(len(name)) if name.startswith(" [", at))]
    cut = next((at for at in cuts if name[:at] in columns), len(name))
    return name[:cut], name[cut:]


class Neighbourhood:
    """Of one table. Series with different ids are strangers."""

    def __init__(self, frame: pd.DataFrame, subjects: list[Subject]) -> None:
        columns = {str(name) for name in frame.columns}
        places = [column_and_id(subject.series.name, columns) for subject in subjects]
        analysed = {column for column, _ in places}
        self._groups: dict[str, list[Subject]] = defaultdict(list)
        for subject, (_, group) in zip(subjects, places, strict=True):
            self._groups[group].append(subject)
        self._group_of = {subject: group for subject, (_, group) in zip(subjects, places, strict=True)}
        others = [name for name in frame.columns if str(name) not in analysed] if len(columns) > 1 else []
        self._states = [state for name in others for state in _as_state(name, frame[name])]
        self._moves = {g: _moves(group) for g, group in self._groups.items() if len(group) > MOST_NEIGHBOURS + 1}

    def around(self, subject: Subject) -> list[Neighbour]:
        found = [one for state in self._states for one in _state_neighbour(subject.series, *state)]
        group = self._groups[name := self._group_of[subject]]
        if (moves := self._moves.get(name)) is not None:
            strength = np.abs(moves @ moves[group.index(subject)]) * np.sqrt(min(_CELLS, len(subject.series.clock)))
            closest = np.argsort(-strength.round(4), kind="stable")[: MOST_NEIGHBOURS + 1]
            group = [group[at] for at in closest if strength[at] > _WORTH_A_LOOK]
        others = [other for other in group if other is not subject and "level" in other.vocabulary]
        found = found[: max(MOST_NEIGHBOURS - len(others), MOST_NEIGHBOURS // 2)]
        return found + [_series_neighbour(subject, other) for other in others[: MOST_NEIGHBOURS - len(found)]]

    def rivals(self, subject: Subject) -> int:
        """How many columns the neighbours were picked from."""
        return len(self._groups[self._group_of[subject]]) - 1 + len(self._states)


def _as_state(name: Hashable, column: pd.Series) -> Iterator[tuple[str, np.ndarray, list[str]]]:
    """A column of two numbers or of a few words, as codes and the words for them."""
    if is_date(column):
        return
    codes, values = pd.factorize(column if is_number(column) else column.astype("string"), sort=True)
    if 2 <= len(values) <= (2 if is_number(column) else _MOST_STATES):
        yield str(name), codes, [f"{value:g}" if isinstance(value, float) else str(value) for value in values]


def _state_neighbour(series: LongSeries, name: str, codes: np.ndarray, words: list[str]) -> Iterator[Neighbour]:
    first, last = series.first_row, series.last_row
    states = np.arange(len(words))[:, None]
    if len(first) < (last - first + 1).sum() <= len(codes):  # each sample averages its own stretch of rows
        running = np.pad(np.cumsum(codes[None, :] == states, axis=1), ((0, 0), (1, 0)))
        degrees = (running[:, last + 1] - running[:, first]) / (last - first + 1)[None, :]
    else:
        degrees = np.add(codes[first][None, :] == states, codes[last][None, :] == states, dtype=np.float32) / 2
    if np.ptp(degrees, axis=1).any():
        labels = [Label("state", word, 1 / len(words), name, summarises=False) for word in words]
        yield Neighbour(name, labels, degrees, degrees[1:] if len(words) == 2 else degrees)


def _series_neighbour(subject: Subject, other: Subject) -> Neighbour:
    mine, theirs = subject.timeline.instants, other.timeline.instants
    at = owner(theirs, mine).clip(0)
    known = (theirs[at] <= mine) & (mine < theirs[at] + other.timeline.durations[at])
    fine = other.scales["fine"]
    slopes = {name: corners for name, corners in other.vocabulary["slope"].items() if name in _SLOPES}
    labels = [
        Label("level", name, 1 / len(other.levels), other.word, summarises=False) for name in other.vocabulary["level"]
    ]
    labels += [Label("slope", name, 1 / len(_SLOPES), other.word, summarises=False) for name in slopes]
    degrees = [other.levels[:, at]]
    degrees += [memberships(fine.attributes["slope"], slopes)[:, owner(fine.starts, at)]] if slopes else []
    return Neighbour(other.word, labels, np.vstack(degrees) * known[None, :], other.series.standardised[None, at])


def _moves(group: list[Subject]) -> Float[np.ndarray, "series cells"]:
    """Each series' changes on one grid, as a unit vector, so that a product finds the few that move together."""
    first, last = min(s.timeline.instants[0] for s in group), max(s.timeline.instants[-1] for s in group)
    grid = np.linspace(first, last, _CELLS + 1)
    moves = np.diff([np.interp(grid, s.timeline.instants, s.series.standardised) for s in group])
    moves = np.sign(moves) * np.sqrt(np.abs(moves))
    moves -= moves.mean(axis=1, keepdims=True)
    return (moves / np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), 1e-9)).astype(np.float32)
