"""Which true sentences of a view are worth a reader's time, and by how much. All sentences are judged at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.summaries.grammar import R, S, Sides
from evomine.summaries.labels import MIDDLING, SHAPE, Label
from evomine.summaries.profiles import ALMOST_ALL, FEW, HALF, MOST
from evomine.summaries.scoring import Scored, sums_of
from evomine.summaries.views import View
from evomine_kernels.fuzzy import NO_LABEL

_TRUE = 0.7
_CLEAR_MAJORITY = 2 / 3  # for a sentence that has no count of occasions to bear it out
_ALMOST_ALL = 0.925  # from where that quantifier is true enough to replace "most"
_LEAST_TRENDS = 8
_LEAST_FOCUS = {"trends": 0.08, "calendar": 0.02, "states": 0.05}
_LEAST_LIFT = 0.2  # over the share where a label of the qualifier does not hold
_RARELY, _COMMON = 0.08, 0.35
_A_THIRD = 1 / 3  # what an unqualified sentence is measured against
# What an operator asks first: when, then with what, then how.
_KIND_WORTH = {"calendar": 1.0, "states": 0.7, "trends": 0.5}
_ATTRIBUTE_WORTH = {"slope": 1.0, "level": 0.9, "relative level": 0.6, "duration": 0.8, "variability": 0.35}
_QUANTIFIER_WORTH = np.array([0.3, 0.8, 1.0, 1.0])
_LEAST_WORTH = 0.003
_MOST_CANDIDATES = 300


class Candidates(NamedTuple):
    places: Int[np.ndarray, " candidates"]  # in the view's scored sentences
    worth: Float64[np.ndarray, " candidates"]
    otherwise: Float64[np.ndarray, " candidates"]  # the summariser's share where the qualifier does not hold
    asymmetry: Float64[np.ndarray, " candidates"]  # z against the mirrored sentence; infinite where none is needed


def candidates_of(view: View, scored: Scored) -> Candidates:
    index = np.flatnonzero(_presentable(view, scored))
    if not len(index):
        return Candidates(index, *np.empty((3, 0)))
    sides, share, focus, quantifier = (
        part[index] for part in (scored.sides, scored.share, scored.focus, scored.quantifier)
    )
    summarisers, which = np.unique(sides[:, 2] * 2**12 + sides[:, 3] + 1, return_inverse=True)
    weights = view.weights / view.weights.sum()
    base = np.array([(view.joined(np.array([code >> 12, code % 2**12 - 1])) * weights).sum() for code in summarisers])[
        which
    ]
    plain, sign = sides[:, 0] == NO_LABEL, np.where(quantifier == FEW, -1, 1)
    otherwise = _rest(base, 1, share * focus, focus)
    lifted = plain | (sign * (share - otherwise) >= _LEAST_LIFT)
    lifted &= ((quantifier != FEW) | (base >= _COMMON)) & ((quantifier != HALF) | (otherwise < 0.55 * share))
    expected = np.where(plain, _A_THIRD, base)
    worth = focus**0.85 * _divergence(share, expected) * _QUANTIFIER_WORTH[quantifier] * _plainness(view, sides)
    kept = np.flatnonzero(lifted & (worth >= _LEAST_WORTH))
    sound, asymmetry = _no_idle_label(view, sides[kept], share[kept], focus[kept], sign[kept])
    best = np.argsort(-worth[kept[sound]].round(5), kind="stable")[:_MOST_CANDIDATES]
    kept = kept[sound][best]
    return Candidates(
        index[kept], worth[kept].round(5), np.where(plain, np.nan, otherwise)[kept], asymmetry[sound][best]
    )


def _marks(view: View, test: Callable[[Label], Any], absent: Any = False) -> np.ndarray:
    """A table that label numbers index."""
    return np.array([*map(test, view.labels), absent])


def _presentable(view: View, scored: Scored) -> Bool[np.ndarray, " sentences"]:
    sides, quantifier = scored.sides, scored.quantifier
    plain, single = sides[:, 0] == NO_LABEL, sides[:, 3] == NO_LABEL
    directed = _marks(view, lambda label: label.attribute == "slope" and label.name.endswith("creasing"))
    graded = _marks(view, lambda label: label.attribute == "slope" and bool(label.speed))
    level = _marks(view, lambda label: label.attribute == "level")
    fitted_middle = _marks(view, lambda label: label.name in MIDDLING and label.attribute != "state")
    absolute = _marks(
        view, lambda label: label.attribute == "level" or (label.attribute == "slope" and not label.speed)
    )
    fit = (scored.measures[:, 0] >= _TRUE) & (scored.focus >= _LEAST_FOCUS[view.kind])
    fit &= ~plain | (absolute[sides[:, 2]] & single & view.by_time)
    fit &= ~fitted_middle[sides].any(axis=1) | (plain & (quantifier == ALMOST_ALL))
    fit &= np.where(scored.share < _ALMOST_ALL, quantifier != ALMOST_ALL, quantifier != MOST)
    fit &= (quantifier <= HALF) | (scored.share >= _CLEAR_MAJORITY) | (view.kind == "calendar")
    fit &= single | (sides[:, 1] == NO_LABEL) | (view.kind == "calendar")
    if view.kind == "trends":
        enough = scored.focus * view.weights.sum() ** 2 / (view.weights**2).sum() >= _LEAST_TRENDS
        # That steep trends are short, or scatter widely, is the segmentation's doing.
        fit &= ~(graded[sides[R]].any(axis=1) & ~level[sides[:, 2]])
        scatter = _marks(view, lambda label: label.attribute == "variability")[sides].any(axis=1)
        fit &= ~scatter | (level[sides].any(axis=1) & single & (sides[:, 1] == NO_LABEL))
        fit &= ~_marks(view, lambda label: view.by_time and label.attribute == "duration")[sides[S]].any(axis=1)
        return fit & (plain | enough) & (quantifier > HALF)
    columns = _marks(view, lambda label: label.column if label.attribute != "state" else "", "")[sides[R]]
    fit &= (columns[:, 0] == columns[:, 1]) | (columns == "").any(axis=1)  # at most one other series
    rare = (scored.share <= _RARELY) & (level | (directed & ~graded))[sides[:, 2]]
    half = directed[sides[:, 2]] & _marks(view, lambda label: len(label.parts) == 1)[sides[:, 0]]
    return fit & ((quantifier > HALF) | (single & np.where(quantifier == FEW, rare & (sides[:, 1] == NO_LABEL), half)))


def _plainness(view: View, sides: Sides) -> Float64[np.ndarray, " sentences"]:
    """A reader prefers few labels, a state that was recorded to one that was fitted, and trends counted to weighed."""

    def interest(label: Label) -> float:
        still = label.attribute == "slope" and (label.name == "constant" or label.speed == "slowly")
        upward = label.sense[1] in ("increasing", "high")  # peaks, and the way up to them, are what people watch for
        return (
            _ATTRIBUTE_WORTH.get(label.attribute, 1)
            * (0.6 if still else 0.8 if label.speed else 1)
            * (1.4 if upward else 1)
        )

    def convenience(label: Label) -> float:
        if label.column:
            return 1 if label.attribute == "state" else 0.4
        return (0.4 if view.by_time and label.attribute in SHAPE else 1) * (0.6 if label.attribute == "duration" else 1)

    said = _marks(view, interest, 0)[sides[S]]
    said = np.where(sides[:, 3] == NO_LABEL, said[:, 0], 0.6 * said.mean(axis=1))
    longer = np.where((sides[:, 1] == NO_LABEL) | (view.kind == "calendar"), 1, 0.4)
    return _KIND_WORTH[view.kind] * said * _marks(view, convenience, 1)[sides[R]].prod(axis=1) * longer


def _no_idle_label(
    view: View, sides: Sides, share: np.ndarray, focus: np.ndarray, sign: np.ndarray
) -> tuple[Bool[np.ndarray, " sentences"], Float64[np.ndarray, " sentences"]]:
    """Whether each label of a conjunction earns its place, and how far a shape differs from its mirror image."""
    none, (r1, r2, s1, s2) = np.full(len(sides), NO_LABEL), sides.T
    two_r, two_s = r2 != NO_LABEL, s2 != NO_LABEL
    shape = _marks(view, lambda label: label.attribute in SHAPE and not label.column)
    # Segmentation itself ties steepness, length and scatter together. It treats rises and falls alike, though.
    mechanical = shape[sides[R]].any(axis=1) & shape[sides[S]].any(axis=1)
    mirror = _mirrors(view)[sides]
    relatives = [(r1, none, s1, s2), (r2, none, s1, s2), (r1, r2, s1, none), (r1, r2, s2, none), tuple(mirror.T)]
    needed = np.array([two_r, two_r, two_s, two_s, mechanical])
    agreeing, qualified = np.zeros((2, *needed.shape))
    agreeing[needed], qualified[needed], *_ = sums_of(view, np.array(relatives).transpose(0, 2, 1)[needed])
    sound = np.ones(len(sides), bool)
    for parent in (0, 1):
        rest = _rest(agreeing[parent], qualified[parent], share * focus, focus)
        sound &= ~two_r | ((sign * (share - rest) >= 1.25 * _LEAST_LIFT) & (qualified[parent] > 1.1 * focus))
    alone = np.append(np.einsum("lr,r->l", view.degrees, view.weights) / view.weights.sum(), 0)
    for part, label in ((2, s1), (3, s2)):
        sound &= ~two_s | (agreeing[part] / focus - _rest(alone[label], 1, agreeing[part], focus) >= _LEAST_LIFT)
    mirrored = agreeing[4] / np.maximum(qualified[4], 1e-9)
    trends, pooled = view.weights.sum() ** 2 / (view.weights**2).sum(), (share + mirrored) / 2
    between_groups = pooled * (1 - pooled) * (1 / focus + 1 / np.maximum(qualified[4], 1e-9))
    variance = np.where((mirror[R] == sides[R]).all(axis=1), 2 * pooled / focus, between_groups) / trends
    asymmetry = np.where(mechanical, (share - mirrored) / np.sqrt(np.maximum(variance, 1e-12)), np.inf)
    return sound & (~mechanical | (share - mirrored >= _LEAST_LIFT)), asymmetry


def _mirrors(view: View) -> Int[np.ndarray, " labels"]:
    """Each label's number once rises and falls change places."""
    numbers = {label.name: at for at, label in enumerate(view.labels) if label.topic == ("slope", "")}
    mirrors = np.append(np.arange(len(view.labels)), NO_LABEL)
    for name, at in numbers.items():
        swapped = ("increasing", "decreasing") if "increasing" in name else ("decreasing", "increasing")
        mirrors[at] = numbers.get(name.replace(*swapped), at)
    return mirrors


def _rest(held: Any, whole: Any, held_inside: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The share outside a part of the whole. NaN, which passes no test, where next to nothing is outside."""
    outside = whole - inside
    return np.clip((held - held_inside) / np.where(outside > 0.005, outside, np.nan), 0, 1)


def _divergence(share: np.ndarray, expected: np.ndarray) -> np.ndarray:
    p, q = np.clip(share, 0.01, 0.99), np.clip(expected, 0.01, 0.99)
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
