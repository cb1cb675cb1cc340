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
from evomine_kernels.arrays import AnyArray, masked_mean, namespace, take, take_rows
from evomine_kernels.fuzzy import NO_LABEL, joined, with_no_label

Folded = Float32[AnyArray, "series sentences cells periods"]
# An occasion bears out "few" up to this share, and "around half" from it.
_SOME = 0.3
_ROUNDING = 1e-5


class Verdicts(NamedTuple):
    passes: Bool[AnyArray, "series sentences"]
    quantifier: Int[AnyArray, "series sentences"]
    held: Float32[AnyArray, "series sentences"]  # of occasions, of trends, or of time in steps
    total: Float32[AnyArray, "series sentences"]


class _Cells(NamedTuple):
    """For each label of the calendar, how much of each cell of a period it has."""

    inside: Float32[np.ndarray, "labels cells"]
    # What is not after the point where an occasion starts belongs to the occasion that began the period before.
    after_start: Float32[np.ndarray, "labels cells"]
    # The same for a whole cycle with the label in its middle, in which a drift does not pass for a contrast.
    after_cut: Float32[np.ndarray, "labels cells"]


class _Occasions(NamedTuple):
    share: Float32[AnyArray, "series sentences occasions"]
    recorded: Bool[AnyArray, "series sentences occasions"]

    @staticmethod
    def of(inside: AnyArray, agreeing: AnyArray) -> "_Occasions":
        """Only those count of which over half was recorded, by the size of the upper quartile."""
        xp = namespace(inside)
        flat = inside.reshape(-1, inside.shape[-1])
        place = flat.shape[1] - 1 - (flat > 0).sum(axis=1, keepdims=True) // 4
        usual = take(xp.sort(flat, axis=1), place).reshape(*inside.shape[:-1], 1)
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
    cells = _Cells(*(xp.asarray(table)[first][..., None] for table in _cells(name, layout.words)))

    def folded(terms: AnyArray) -> Folded:
        sums = cycle.cells.total(terms)[..., :-1]
        return sums.reshape(*terms.shape[:2], -1, cells.inside.shape[2]).swapaxes(2, 3).copy()

    whole = folded(view.weights[:, None])
    held = folded(joined(view.degrees, sides[S], layout.settings.t_norm) * view.weights[:, None])
    q = cells.inside
    if name == "day":
        kinds = with_no_label(kinds_of_day(layout.words.day).degrees(cycle.period_weekday))
        second = xp.where(sides[..., 1] == NO_LABEL, NO_LABEL, sides[..., 1] - len(_cells(name, layout.words).inside))
        q = q * take_rows(kinds, second)[:, :, None]
    inside = q * whole
    agreeing = q * held

    occasions = _Occasions.of(_windows(inside, cells.after_start), _windows(agreeing, cells.after_start))
    passes = True
    if name == "week":
        # A weekend is one occasion. Other days of the week count one by one.
        days = _Occasions.of(*(part.reshape(*part.shape[:2], -1) for part in (inside, agreeing)))
        by_day = xp.asarray(grammar.marks(lambda label: label.name != "weekend"))[first][..., None]
        occasions = _Occasions(
            xp.concatenate([occasions.share, days.share], axis=-1),
            xp.concatenate([occasions.recorded & ~by_day, days.recorded & by_day], axis=-1),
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
        others = cells.inside - q
        outside = _Occasions.of(_windows(others * whole, cells.after_start), _windows(others * held, cells.after_start))
        width = xp.asarray(grammar.marks(lambda label: label.width, 1.0))[sides[..., 1]]
        weeks = (width >= 0.5) | (total >= xp.round(Tuning.least_cycles["week"] * 7 * width))
        passes = (sides[..., 1] == NO_LABEL) | (weeks & _differ(occasions, outside))

    z, telling = contrast_z(*(_windows(part, cells.after_cut) for part in (whole, inside, held, agreeing)))
    needed = xp.where(is_real, _bar(Tuning.in_real_cycle, telling), strict_z)
    least = Tuning.least_cycles[name]
    passes &= (total >= least) & (count >= least_held) & (telling >= least)
    passes &= xp.where(quantifier == FEW, -z, z) > needed
    return Verdicts(passes, quantifier, count.astype(np.float32), total.astype(np.float32))


def _windows(sums: Folded, after: AnyArray) -> Float32[AnyArray, "series sentences periods+1"]:
    """Sums from a point in each period up to the same point in the next."""
    xp = namespace(sums)
    late = (sums * after).sum(axis=2)
    early = (sums * (1 - after)).sum(axis=2)
    none = xp.zeros_like(late[..., :1])
    return xp.concatenate([early, none], axis=2) + xp.concatenate([none, late], axis=2)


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
def _cells(cycle: str, words: Words) -> _Cells:
    calendar = calendar_labels(cycle, words)
    edges = cell_edges(cycle, words)[None]
    middles = (edges[:, 1:] + edges[:, :-1]) / 2
    phase = np.array([[label.phase] for label in calendar.labels])
    cut = (phase - (1 - np.array([[label.width] for label in calendar.labels])) / 2) % 1
    after_cut = np.clip((edges[:, 1:] - cut) / np.diff(edges), 0, 1)
    tables = (calendar.degrees(middles)[0] >= 0.5, middles >= phase % 1, after_cut)
    return _Cells(*(table.astype(np.float32) for table in tables))
