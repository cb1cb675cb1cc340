"""The short list: the worthiest sentences that passed their tests, and that say something the others do not."""

from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Int

from evomine.data.blocks.sampling import TimeAxis
from evomine.summaries.language.grammar import Grammar, R, S, grammars_of
from evomine.summaries.language.labels import Label
from evomine.summaries.language.spaces import Layout, Space
from evomine.summaries.settings import Tuning
from evomine.summaries.solve.candidates import candidates_of
from evomine_kernels.arrays import AnyArray, count_up_to, matmul, namespace, repeat_while, take, take_rows

Flags = Float32[AnyArray, "*series sentences flags"]
Codes = Int[AnyArray, "*series sentences"]
_GOLDEN = 0.6180339887
_PROBES_A_SAMPLE = 4


class Gists(NamedTuple):
    """What sentences are about, as sets of flags and as codes, so that any two can be compared."""

    topics: Flags  # of the summariser
    said: Flags  # the summariser's senses
    senses: Flags  # of both sides
    conditions: Flags  # the qualifier's attributes
    columns: Flags
    kind: Codes
    about_trends: Bool[AnyArray, "*series sentences"]
    on_calendar: Bool[AnyArray, "*series sentences"]
    by_time_of_day: Bool[AnyArray, "*series sentences"]
    by_series: Bool[AnyArray, "*series sentences"]  # whether the qualifier has a label of another series
    average: Codes  # the cycle, from 1, if the sentence compares with its average
    theme: Codes
    narrow_theme: Codes


@lru_cache(maxsize=64)
def gists_of(layout: Layout) -> Gists:
    """Of the candidates of all the layout's spaces, end to end."""
    grammars = grammars_of(layout)
    sides = [candidates_of(grammar, layout.short).sides for grammar in grammars]

    def flags(side: Any, items: Callable[[Space, Label], Iterable[Hashable]]) -> np.ndarray:
        """For each sentence, which items any label of one side has."""
        sets = [[set(items(grammar.space, label)) for label in grammar.space.labels] for grammar in grammars]
        every = sorted(set().union(*(own for labels in sets for own in labels)), key=repr) or [None]
        tables = [np.array([[item in own for item in every] for own in [*labels, set()]]) for labels in sets]
        return np.vstack([table[own[side]].any(axis=1) for table, own in zip(tables, sides, strict=True)])

    def codes(name: Callable[[Grammar, np.ndarray], np.ndarray]) -> np.ndarray:
        return np.unique(np.concatenate(list(map(name, grammars, sides))), return_inverse=True)[1]

    def having(side: Any, test: Callable[[Space, Label], bool]) -> np.ndarray:
        return flags(side, lambda space, label: [True] * test(space, label))[:, 0]

    def numbers(side: Any, items: Callable[[Space, Label], Iterable[Hashable]]) -> np.ndarray:
        return flags(side, items).astype(np.float32)

    averages = flags(S, lambda space, label: [space.cycle] * (label.attribute == "relative level"))
    return Gists(
        # That a constant series hardly varies goes without saying.
        topics=numbers(S, lambda _, label: [label.topic[0], *["variability"] * (label.name == "constant")]),
        said=numbers(S, lambda _, label: [label.sense]),
        senses=numbers(np.s_[...], lambda space, label: [label.sense] * (space.kind == "trends")),
        conditions=numbers(R, lambda _, label: [label.attribute]),
        columns=numbers(R, lambda _, label: [label.column] * bool(label.column)),
        kind=codes(lambda grammar, own: np.where(own[:, 0] < 0, "plain", grammar.space.kind)),
        about_trends=having(S, lambda space, _: space.kind == "trends"),
        on_calendar=having(S, lambda space, _: space.kind == "calendar"),
        by_time_of_day=having(R, lambda _, label: label.attribute == "time of day"),
        by_series=having(R, lambda _, label: isinstance(label.column, int)),
        average=averages @ np.arange(1, averages.shape[1] + 1),
        theme=codes(lambda grammar, own: _themes(grammar, own, narrow=False)),
        narrow_theme=codes(lambda grammar, own: _themes(grammar, own, narrow=True)),
    )


def probes_of(axis: TimeAxis) -> tuple[Int[AnyArray, "axes probes"], Bool[AnyArray, "axes probes"]]:
    """Samples spread over time, at no regular interval, on which any two sentences can be compared; and which count."""
    xp = namespace(axis.clock)
    width = min(Tuning.probes, _PROBES_A_SAMPLE * axis.clock.shape[1])
    count = xp.minimum(_PROBES_A_SAMPLE * xp.minimum(axis.size, width), width)
    jitter = np.arange(width)[None] ** 2 * _GOLDEN % 1
    # How many probes fall before each sample ends.
    elapsed = axis.durations.cumsum(axis=1)
    place = elapsed / elapsed[:, -1:] * count
    whole = place.astype(axis.size.dtype)
    before = whole + (take(xp.asarray(jitter), whole) < place - whole - 1e-6)
    return xp.minimum(count_up_to(before, width), axis.size - 1), np.arange(width) < count


def choose(
    gists: Gists, worth: Float32[AnyArray, "series sentences"], when: Flags, count: int
) -> tuple[Int[AnyArray, "series count"], Bool[AnyArray, "series count"]]:
    """Each series' choices in turn, and which of those places were filled.

    Args:
        gists: Of each series' sentences.
        worth: Of each, or 0 if it failed its test.
        when: Its qualifier's membership at each probe.
        count: The most to choose.
    """
    xp = namespace(worth)
    time = when.sum(axis=2)
    places = xp.arange(min(count, worth.shape[1]))

    def choose_next(state: tuple) -> tuple:
        turn, worth, chosen, uses = state
        best = worth.argmax(axis=1, keepdims=True)
        found = take(worth, best) > 0
        last = Gists(*map(take_rows, gists, repeat(best)))
        uses = uses + last.columns
        overused = (gists.columns * (uses >= Tuning.most_per_column)).any(axis=2)
        overlap = _in_common(when, take_rows(when, best)) / xp.minimum(time, take(time, best))
        is_left = ~overused & ~_repeats(gists, last, overlap) & (xp.arange(worth.shape[1]) != best)
        for is_alike in (gists.theme == last.theme, gists.narrow_theme == last.narrow_theme):
            worth = xp.where(is_alike, worth * Tuning.repeat, worth)
        return turn + 1, worth * is_left, xp.where(found & (places == turn), best, chosen), uses

    first = (xp.asarray(0), worth, xp.full((len(worth), len(places)), -1), xp.zeros_like(gists.columns[:, :1]))
    chosen = repeat_while(lambda state: (state[0] < len(places)) & (state[1] > 0).any(), choose_next, first, xp)[2]
    return xp.maximum(chosen, 0), chosen >= 0


def _repeats(
    gists: Gists, last: Gists, overlap: Float32[AnyArray, "series sentences"]
) -> Bool[AnyArray, "series sentences"]:
    """Which sentences speak of the last choice's topic at much the same times, or turn it around.

    `overlap` is the time that each one's qualifier shares with the last's, as a share of the shorter's.
    """
    xp = namespace(overlap)
    one_topic = _in_common(gists.topics, last.topics) > 0
    one_sense = _in_common(gists.said, last.said) > 0
    turned_around = last.about_trends & (_in_common(gists.senses, last.senses) > 1)
    # That two series fall together adds little to their rising together.
    same_link = (_in_common(gists.columns, last.columns) > 0) & one_topic & last.by_series
    same_link &= (gists.conditions == last.conditions).all(axis=2)
    # Mornings and weekends are different things to speak of. Weekend mornings and weekends are not.
    unrelated = last.on_calendar & (_in_common(gists.conditions, last.conditions) == 0)
    unrelated |= (gists.average + last.average > 0) & (gists.by_time_of_day != last.by_time_of_day)
    allowed = xp.where(one_sense, np.float32(Tuning.overlap_if_alike), np.float32(Tuning.overlap))
    overlapping = overlap > allowed + 1e-5
    restated = one_sense & (gists.average != last.average)  # high, and then higher than average
    return (gists.kind == last.kind) & (turned_around | same_link | (~unrelated & one_topic & (restated | overlapping)))


def _in_common(flags: Flags, one: Flags) -> Float32[AnyArray, "series sentences"]:
    return matmul(flags, one.swapaxes(1, 2))[..., 0]


def _themes(grammar: Grammar, sides: np.ndarray, *, narrow: bool) -> np.ndarray:
    """A chosen sentence makes others of its theme less welcome."""
    if grammar.space.kind != "calendar":
        return np.full(len(sides), grammar.space.kind)

    def subject(label: Label) -> str:
        topic, sense = label.sense
        return f"{topic} {sense}" if narrow or topic == "slope" else topic

    return np.char.add(grammar.space.cycle, grammar.marks(subject, "")[sides[:, 2]])
