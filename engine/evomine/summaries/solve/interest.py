"""Which true sentences of a view are worth a reader's time, and by how much. All are judged at once."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Int

from evomine.summaries.language.grammar import Grammar
from evomine.summaries.language.spaces import Layout
from evomine.summaries.settings import ALMOST_ALL, FEW, HALF, MOST, Tuning
from evomine.summaries.solve.candidates import Candidates, Relatives
from evomine.summaries.solve.scoring import PerSentence, has_labels
from evomine.summaries.solve.views import View
from evomine_kernels.arrays import AnyArray, is_needless, largest, namespace, take, take_each
from evomine_kernels.fuzzy import NO_LABEL

_ROUNDING = 1e-5  # what float32 leaves in doubt must not decide a tie


class Finalists(NamedTuple):
    """Each series' worthiest sentences, best first. A worth of 0 is padding."""

    candidate: Int[AnyArray, "series finalists"]
    quantifier: Int[AnyArray, "series finalists"]
    worth: PerSentence
    may_be_half: Bool[AnyArray, "series finalists"]  # whether "around half" would be true as well
    share: PerSentence
    focus: PerSentence
    otherwise: PerSentence  # the summariser's share where the qualifier does not hold
    asymmetry: PerSentence  # z against the mirrored sentence


def finalists_of(
    view: View, grammar: Grammar, candidates: Candidates, layout: Layout, met: AnyArray | None
) -> Finalists:
    xp = namespace(view.degrees)
    space = grammar.space
    cells = candidates.grids.cells(view, grammar, layout)
    sums = Relatives(*[take(cells, xp.asarray(places.reshape(1, -1))) for places in candidates.relatives])
    plain = candidates.sides[:, 0] == NO_LABEL
    focus = sums.qualifier
    share = xp.minimum(sums.own / focus, 1)
    otherwise = _rest(sums.summariser, 1, sums.own, focus)
    true = _true_quantifiers(share, candidates, layout, space.kind)
    true[FEW] &= sums.summariser >= Tuning.common
    true[HALF] &= otherwise < Tuning.most_otherwise_for_half * share
    # The strongest of them.
    quantifier = xp.maximum(xp.maximum(true[HALF], true[MOST] * np.int8(MOST)), true[ALMOST_ALL] * np.int8(ALMOST_ALL))
    sign = xp.where(quantifier == FEW, np.float32(-1), np.float32(1))
    # As many trends as would give the same precision if they all weighed the same.
    trends = view.weights.sum(axis=1, keepdims=True) ** 2 / (view.weights**2).sum(axis=1, keepdims=True)

    fit = (true[FEW] | (quantifier > FEW)) & has_labels(view.known, candidates.sides)
    fit &= True if met is None else met[:, 0, candidates.places]
    fit &= focus >= Tuning.least_focus[space.kind] - _ROUNDING
    if space.kind == "trends":
        fit &= plain | (focus * trends >= Tuning.least_trends * (1 - _ROUNDING))
    fit &= plain | (sign * (share - otherwise) >= Tuning.least_lift - _ROUNDING)
    asymmetry = xp.zeros_like(share)
    if not is_needless(fit & (candidates.sides[:, 1::2] != NO_LABEL).any(axis=1)):
        fit &= _no_idle_label(sums, candidates, share, sign)
    if candidates.mechanical.any():
        mirrored = sums.mirror / xp.maximum(sums.mirror_qualifier, 1e-9)
        fit &= ~candidates.mechanical | (share - mirrored >= Tuning.least_lift - _ROUNDING)
        asymmetry = _asymmetry(sums, candidates, share, mirrored, trends)

    expected = xp.where(plain, Tuning.plain_share, sums.summariser)
    worth = focus**Tuning.focus_power * _divergence(share, expected) * candidates.plainness
    worth *= quantifier_worth(quantifier)
    worth = xp.where(fit & (worth >= Tuning.least_worth), xp.round(worth / _ROUNDING) * _ROUNDING, 0)
    count = Tuning.finalists[space.cycle or space.kind] * -(-layout.settings.count // 10)
    best = _worthiest(worth, candidates.variants, count)
    otherwise = xp.where(plain, np.nan, otherwise)
    columns = [quantifier, worth, true[HALF], share, xp.minimum(focus, 1), otherwise, asymmetry]
    return Finalists(best, *take_each(columns, best))


def quantifier_worth(quantifier: Int[AnyArray, "series sentences"]) -> PerSentence:
    return namespace(quantifier).asarray(Tuning.quantifier_worth, np.float32).take(quantifier)


def _true_quantifiers(share: PerSentence, candidates: Candidates, layout: Layout, kind: str) -> list[AnyArray]:
    """For each quantifier, the sentences that may have it and whose shares make it true enough."""
    corners = np.array(layout.settings.profile.quantifiers)
    lowest = corners[:, 0] + Tuning.least_truth * (corners[:, 1] - corners[:, 0])
    highest = corners[:, 3] - Tuning.least_truth * (corners[:, 3] - corners[:, 2])
    highest[FEW] = Tuning.rarely
    lowest[MOST] = lowest[MOST] if kind == "calendar" else Tuning.clear_majority - _ROUNDING
    highest[MOST] = lowest[ALMOST_ALL] = Tuning.almost_all
    ranges = zip(candidates.quantifiers, lowest.tolist(), highest.tolist(), strict=True)
    return [allowed & (share >= low) & (share <= high) for allowed, low, high in ranges]


def _no_idle_label(sums: Relatives, candidates: Candidates, share: PerSentence, sign: PerSentence) -> AnyArray:
    """Whether each label of a conjunction earns its place."""
    focus = sums.qualifier
    sound_qualifier = sound_summariser = True
    count = share.shape[1]
    for label in (np.s_[:, :count], np.s_[:, count:]):
        parent = sums.parents[label]
        qualified = sums.parent_qualifiers[label]
        part = sums.parts[label]
        alone = sums.part_summarisers[label]
        lift = sign * (share - _rest(parent, qualified, sums.own, focus))
        narrows = qualified > Tuning.least_narrowing * focus
        sound_qualifier &= narrows & (lift >= Tuning.least_lift_of_second_label - _ROUNDING)
        sound_summariser &= part / focus - _rest(alone, 1, part, focus) >= Tuning.least_lift - _ROUNDING
    single = candidates.sides == NO_LABEL
    return (single[:, 1] | sound_qualifier) & (single[:, 3] | sound_summariser)


def _asymmetry(
    sums: Relatives, candidates: Candidates, share: PerSentence, mirrored: PerSentence, trends: AnyArray
) -> PerSentence:
    """Between two shares of the same trends, or else between two groups of trends."""
    xp = namespace(share)
    pooled = (share + mirrored) / 2
    between = pooled * (1 - pooled) * (1 / sums.qualifier + 1 / xp.maximum(sums.mirror_qualifier, 1e-9))
    variance = xp.where(candidates.own_mirror, 2 * pooled / sums.qualifier, between) / trends
    return (share - mirrored) / xp.sqrt(xp.maximum(variance, 1e-12))


def _worthiest(worth: PerSentence, variants: np.ndarray, count: int) -> Int[AnyArray, "series finalists"]:
    """Of a group of variants only one could be shown, so only its best competes."""
    xp = namespace(worth)
    members = xp.asarray(variants.reshape(1, -1))
    grouped = take(worth, members).reshape(len(worth), *variants.shape)
    winners = take(members, grouped.argmax(axis=2) + variants.shape[1] * np.arange(len(variants)))
    return take(winners, largest(take(worth, winners), count))


def _rest(held: AnyArray, whole: AnyArray, held_inside: AnyArray, inside: AnyArray) -> PerSentence:
    """The share outside a part of the whole. NaN, which passes no test, where next to nothing is outside."""
    xp = namespace(inside)
    outside = whole - inside
    return ((held - held_inside) / xp.where(outside > 0.005, outside, np.nan)).clip(0, 1)


def _divergence(share: PerSentence, expected: PerSentence) -> Float32[AnyArray, "series sentences"]:
    """Kullback and Leibler's, between two coins."""
    xp = namespace(share)
    p = share.clip(0.01, 0.99)
    q = expected.clip(0.01, 0.99)
    return p * xp.log(p / q) + (1 - p) * xp.log((1 - p) / (1 - q))
