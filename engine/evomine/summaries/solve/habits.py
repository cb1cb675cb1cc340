"""Whether a calendar sentence recurs on most of its occasions, in a cycle that the series really has."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Int

from evomine.statistics.significance import contrast_z
from evomine.summaries.language.grammar import Grammar, S
from evomine.summaries.language.labels import DAYS, kinds_of_day
from evomine.summaries.language.spaces import Layout, Words, calendar_labels
from evomine.summaries.prepare.calendar import Cycle, cell_edges
from evomine.summaries.settings import FEW, HALF, Tuning
from evomine.summaries.solve.interest import Finalists
from evomine.summaries.solve.views import View
from evomine_kernels.arrays import AnyArray, in_tiles, masked_mean, matmul, namespace, shifted, take, take_rows
from evomine_kernels.fuzzy import NO_LABEL, joined, with_no_label
from evomine_kernels.pieces import Pieces

Folded = Float32[AnyArray, "series sentences periods cells"]
PerWindow = Float32[AnyArray, "series sentences periods+1"]
# An occasion bears out "few" up to this share, and "around half" from it.
_SOME = 0.3
_ROUNDING = 1e-5


class Verdicts(NamedTuple):
    passes: Bool[AnyArray, "series sentences"]
    quantifier: Int[AnyArray, "series sentences"]
    held: Float32[AnyArray, "series sentences"]  # of occasions, of trends, or of time in steps
    total: Float32[AnyArray, "series sentences"]


class _Windows(NamedTuple):
    """Sums that run from a point in each period up to the same point in the next."""

    occasions: PerWindow  # of a label's cells, from where the label begins
    others: PerWindow  # the same, on the days that a second label leaves out
    # From the point that puts the label in the middle of the window, in which a drift does not pass for a contrast.
    inside: PerWindow
    whole: PerWindow  # of all cells

    @staticmethod
    def of(sums: Folded, cells: Float32[AnyArray, "series sentences 6 cells"], days: AnyArray) -> "_Windows":
        """`cells` are rows of `_cell_weights`, and `days` is each period's membership in the second label."""
        xp = namespace(sums)
        parts = matmul(cells, sums.swapaxes(2, 3))
        # A last, empty period holds the end of the last window.
        parts = xp.concatenate([parts, xp.zeros_like(parts[..., :1])], axis=-1)
        chosen = parts[:, :, :4] * days[:, :, None]

        def windows(both: AnyArray) -> PerWindow:
            return both[:, :, 0] + shifted(both[:, :, 1], 1)

        own = windows(chosen)
        return _Windows(own, xp.maximum(windows(parts) - own, 0), windows(chosen[:, :, 2:]), windows(parts[:, :, 4:]))


class _Occasions(NamedTuple):
    share: Float32[AnyArray, "series sentences occasions"]
    recorded: Bool[AnyArray, "series sentences occasions"]

    @staticmethod
    def of(inside: AnyArray, agreeing: AnyArray) -> "_Occasions":
        """Only those count of which over half was recorded, by the size of the upper quartile."""
        xp = namespace(inside)
        flat = inside.reshape(-1, inside.shape[-1])
        place = flat.shape[1] - 1 - (flat > 0).sum(axis=1, keepdims=True) // 4
        usual = take(xp.sort(flat, axis=1, stable=False), place).reshape(*inside.shape[:-1], 1)
        return _Occasions(agreeing / inside, (inside > 0) & (inside >= Tuning.least_recorded * usual))

    def held(self, quantifier: Int[AnyArray, "series sentences"]) -> Int[AnyArray, "series sentences"]:
        xp = namespace(self.share)
        low = xp.where(quantifier == FEW, -1, xp.where(quantifier == HALF, _SOME - _ROUNDING, 0.5 + _ROUNDING))
        high = xp.where(quantifier == FEW, _SOME + _ROUNDING, 2)
        return (self.recorded & (self.share > low[..., None]) & (self.share < high[..., None])).sum(axis=-1)

    @property
    def total(self) -> Int[AnyArray, "series sentences"]:
        return self.recorded.sum(axis=-1)


def judge_habits(
    view: View,
    grammar: Grammar,
    layout: Layout,
    cycle: Cycle,
    is_real: Bool[AnyArray, "series 1"],
    sides: Int[AnyArray, "series sentences 4"],
    finalists: Finalists,
    strict_z: Float32[AnyArray, "series sentences"],
) -> Verdicts:
    xp = namespace(view.degrees)
    name = grammar.space.cycle
    first = sides[..., 0]
    weights = _cell_weights(name, layout.words)
    cells = xp.asarray(weights)[first]

    def cell_sums(degrees: AnyArray, row_weights: AnyArray, summarisers: AnyArray, *pieces: AnyArray) -> AnyArray:
        return Pieces(*pieces).total(joined(degrees, summarisers, layout.settings.t_norm) * row_weights[:, None])

    floats = sides.shape[1] * view.weights.shape[1]
    held = in_tiles(cell_sums, floats, view.degrees, view.weights, sides[S], *cycle.cells)
    whole = cycle.cells.total(view.weights)[:, None]
    held, whole = (sums[..., :-1].reshape(*sums.shape[:2], -1, weights.shape[2]) for sums in (held, whole))
    days = xp.ones((1, 1, 1), np.float32)
    if name == "day":
        kinds = with_no_label(kinds_of_day(layout.words.day).degrees(cycle.period_weekday))
        days = take_rows(kinds, xp.where(sides[..., 1] == NO_LABEL, NO_LABEL, sides[..., 1] - len(weights)))
        days = xp.concatenate([days, days[..., :1]], axis=-1)
    time = _Windows.of(whole, cells, days)
    agreeing = _Windows.of(held, cells, days)

    occasions = _Occasions.of(time.occasions, agreeing.occasions)
    passes = True
    if name == "week":
        # A weekend is one occasion. Other days of the week count one by one.
        inside = cells[:, :, :1] + cells[:, :, 1:2]
        single = _Occasions.of(*((part * inside).reshape(*first.shape, -1) for part in (whole, held)))
        by_day = xp.asarray(grammar.marks(lambda label: label.name != "weekend"))[first][..., None]
        occasions = _Occasions(
            xp.concatenate([occasions.share, single.share], axis=-1),
            xp.concatenate([occasions.recorded & ~by_day, single.recorded & by_day], axis=-1),
        )
        one_day = xp.asarray(grammar.marks(lambda label: label.name in DAYS))[first]
        passes = ~one_day | (occasions.total >= Tuning.least_of_one_day)
    total = occasions.total
    least_held = Tuning.least_held * total - _ROUNDING
    # What holds for just over half of the time may do so on too few occasions to be called "most".
    falls_back = finalists.may_be_half & (occasions.held(finalists.quantifier) < least_held)
    quantifier = xp.where(falls_back, np.int8(HALF), finalists.quantifier)
    count = occasions.held(quantifier)
    if name == "day":
        outside = _Occasions.of(time.others, agreeing.others)
        width = xp.asarray(grammar.marks(lambda label: label.width, 1.0))[sides[..., 1]]
        weeks = (width >= 0.5) | (total >= xp.round(Tuning.least_cycles["week"] * 7 * width))
        passes = (sides[..., 1] == NO_LABEL) | (weeks & _differ(occasions, outside))

    z, telling = contrast_z(time.whole, time.inside, agreeing.whole, agreeing.inside)
    needed = xp.where(is_real, _bar(Tuning.in_real_cycle, telling), strict_z)
    least = Tuning.least_cycles[name]
    passes &= (total >= least) & (count >= least_held) & (telling >= least)
    passes &= xp.where(quantifier == FEW, -z, z) > needed
    return Verdicts(passes, quantifier, count.astype(np.float32), total.astype(np.float32))


def _differ(inside: _Occasions, outside: _Occasions) -> Bool[AnyArray, "series sentences"]:
    """Whether "weekday mornings" says more than "mornings", counting each morning once."""
    xp = namespace(inside.share)
    shares = xp.concatenate([inside.share, outside.share], axis=-1)
    recorded = xp.concatenate([inside.recorded, outside.recorded], axis=-1)
    deviation = xp.sqrt(masked_mean((shares - masked_mean(shares, recorded)) ** 2, recorded))[..., 0]
    difference = (masked_mean(*inside) - masked_mean(*outside))[..., 0]
    z = difference / xp.maximum(deviation * xp.sqrt(1 / inside.total + 1 / outside.total), _ROUNDING)
    return (outside.total > 0) & (z > _bar(Tuning.between_days, inside.total + outside.total))


def _bar(rule: tuple[float, float], observations: AnyArray) -> AnyArray:
    share, most = rule
    xp = namespace(observations)
    return xp.minimum(share * xp.sqrt(observations), most)


@lru_cache(maxsize=64)
def _cell_weights(cycle: str, words: Words) -> Float32[np.ndarray, "labels 6 cells"]:
    """For each label and each of three windows: how much of a period's cells ends one window, and begins the next."""
    calendar = calendar_labels(cycle, words)
    edges = cell_edges(cycle, words)[None]
    middles = (edges[:, 1:] + edges[:, :-1]) / 2
    inside = calendar.degrees(middles)[0] >= 0.5
    phase = np.array([[label.phase] for label in calendar.labels])
    started = middles >= phase % 1
    cut = (phase - (1 - np.array([[label.width] for label in calendar.labels])) / 2) % 1
    after = np.clip((edges[:, 1:] - cut) / np.diff(edges), 0, 1)
    weights = (inside & ~started, inside & started, inside * (1 - after), inside * after, 1 - after, after)
    return np.stack(weights, axis=1, dtype=np.float32)
