"""Which sentences of a grammar could ever be shown, and what is known of each before any series is seen."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Int

from evomine.statistics.significance import critical_z
from evomine.summaries.language.grammar import Grammar, R, S, Sides, codes_of
from evomine.summaries.language.labels import MIDDLING, SHAPE, Label
from evomine.summaries.settings import ALMOST_ALL, FEW, HALF, MOST, QUANTIFIERS, Tuning
from evomine.summaries.solve.scoring import Grids
from evomine_kernels.fuzzy import NO_LABEL


class Relatives(NamedTuple):
    """Each sentence's place in the grids, and the places of the simpler ones that it is judged against."""

    own: np.ndarray
    qualifier: np.ndarray  # R alone
    summariser: np.ndarray  # S alone
    parents: np.ndarray  # S under each label of R
    parent_qualifiers: np.ndarray
    parts: np.ndarray  # each label of S under R
    part_summarisers: np.ndarray
    mirror: np.ndarray  # with rises and falls changing places
    mirror_qualifier: np.ndarray


class Candidates(NamedTuple):
    places: Int[np.ndarray, " candidates"]  # in the grammar
    sides: Sides
    quantifiers: Bool[np.ndarray, "quantifiers candidates"]  # which each may have
    plainness: Float32[np.ndarray, " candidates"]
    # Segmentation itself ties steepness, length and scatter together. It treats rises and falls alike, though.
    mechanical: Bool[np.ndarray, " candidates"]
    own_mirror: Bool[np.ndarray, " candidates"]  # whether the qualifier is its own mirror image
    strict_z: Float32[np.ndarray, " candidates"]
    # Sentences that say the same of the same times, but for a word such as "quickly". Each row repeats its last.
    variants: Int[np.ndarray, "groups members"]
    grids: Grids
    relatives: Relatives


@lru_cache(maxsize=256)
def candidates_of(grammar: Grammar, short: bool) -> Candidates:
    """In a `short` series no sentence about some of the trends can rest on enough of them."""
    quantifiers = _presentable(grammar)
    if short and grammar.space.kind == "trends":
        quantifiers &= grammar.sides[None, :, 0] == NO_LABEL
    places = np.flatnonzero(quantifiers.any(axis=0))
    sides = grammar.sides[places]
    shape = grammar.marks(lambda label: label.attribute in SHAPE and not label.column)
    mechanical = shape[sides[R]].any(axis=1) & shape[sides[S]].any(axis=1)
    mirror = np.where(mechanical[:, None], _mirrors(grammar)[sides], sides)
    # Each further label multiplies the sentences that were tried, and with them the chances of a fluke.
    tried = 6.0 * len(grammar.space.labels) ** (sides != NO_LABEL).sum(axis=1)
    strict_z = critical_z(Tuning.level, np.minimum(tried, len(QUANTIFIERS) * len(grammar.sides)))
    return Candidates(
        places,
        sides,
        quantifiers[:, places],
        _plainness(grammar, sides).astype(np.float32),
        mechanical,
        (mirror[R] == sides[R]).all(axis=1),
        strict_z.astype(np.float32),
        _variants(grammar, sides),
        *_relatives(grammar, sides, mirror),
    )


def _presentable(grammar: Grammar) -> Bool[np.ndarray, "quantifiers sentences"]:
    space = grammar.space
    sides = grammar.sides
    plain = sides[:, 0] == NO_LABEL
    one_qualifier = sides[:, 1] == NO_LABEL
    one_summariser = sides[:, 3] == NO_LABEL
    directed = grammar.marks(lambda label: label.attribute == "slope" and label.name.endswith("creasing"))
    graded = grammar.marks(lambda label: bool(label.speed))
    level = grammar.marks(lambda label: label.attribute == "level")
    absolute = level | (grammar.marks(lambda label: label.attribute == "slope") & ~graded)
    middling = grammar.marks(lambda label: label.name in MIDDLING and label.attribute != "state")[sides].any(axis=1)
    fit = ~plain | (absolute[sides[:, 2]] & one_summariser & space.by_time)
    fit &= one_summariser | one_qualifier | (space.kind == "calendar")
    allowed = np.zeros((len(QUANTIFIERS), len(sides)), bool)
    if space.kind == "trends":
        # That steep trends are short, or scatter widely, is the segmentation's doing.
        fit &= ~(graded[sides[R]].any(axis=1) & ~level[sides[:, 2]])
        scatter = grammar.marks(lambda label: label.attribute == "variability")[sides].any(axis=1)
        fit &= ~scatter | (level[sides].any(axis=1) & one_summariser & one_qualifier)
        fit &= ~grammar.marks(lambda label: space.by_time and label.attribute == "duration")[sides[S]].any(axis=1)
    else:
        neighbour = grammar.neighbour_places[sides[R]]
        fit &= (neighbour[:, 0] == neighbour[:, 1]) | (neighbour == 0).any(axis=1)  # at most one other series
        allowed[FEW] = one_summariser & one_qualifier & (level | (directed & ~graded))[sides[:, 2]]
        one_part = grammar.marks(lambda label: len(label.parts) == 1)
        allowed[HALF] = one_summariser & directed[sides[:, 2]] & one_part[sides[:, 0]]
    allowed[MOST] = True
    allowed &= ~middling[None]
    allowed[ALMOST_ALL] = ~middling | plain
    return allowed & fit[None]


def _plainness(grammar: Grammar, sides: Sides) -> np.ndarray:
    """A reader prefers few labels, a state that was recorded to one that was fitted, and trends counted to weighed."""
    space = grammar.space

    def interest(label: Label) -> float:
        is_still = label.attribute == "slope" and (label.name == "constant" or label.speed == "slowly")
        pace = Tuning.still_worth if is_still else Tuning.quick_worth if label.speed else 1
        upward = Tuning.upward_worth if label.sense[1] in ("increasing", "high") else 1
        return Tuning.attribute_worth.get(label.attribute, 1) * pace * upward

    def convenience(label: Label) -> float:
        if label.column:
            return 1 if label.attribute == "state" else Tuning.awkward_worth
        weighed = Tuning.awkward_worth if space.by_time and label.attribute in SHAPE else 1
        return weighed * (Tuning.duration_qualifier_worth if label.attribute == "duration" else 1)

    said = grammar.marks(interest, 0)[sides[S]]
    said = np.where(sides[:, 3] == NO_LABEL, said[:, 0], Tuning.second_summariser_worth * said.mean(axis=1))
    longer = np.where((sides[:, 1] == NO_LABEL) | (space.kind == "calendar"), 1, Tuning.awkward_worth)
    return Tuning.kind_worth[space.kind] * said * grammar.marks(convenience, 1)[sides[R]].prod(axis=1) * longer


def _mirrors(grammar: Grammar) -> Int[np.ndarray, " labels"]:
    """Each label's number once rises and falls change places."""
    labels = grammar.space.labels
    numbers = {label.name: number for number, label in enumerate(labels) if label.topic == ("slope", "")}
    mirrors = np.append(np.arange(len(labels)), NO_LABEL)
    for name, number in numbers.items():
        swapped = ("increasing", "decreasing") if "increasing" in name else ("decreasing", "increasing")
        mirrors[number] = numbers.get(name.replace(*swapped), number)
    return mirrors


def _variants(grammar: Grammar, sides: Sides) -> Int[np.ndarray, "groups members"]:
    senses = np.unique(grammar.marks(lambda label: repr((label.attribute, label.sense)), ""), return_inverse=True)[1]
    codes = codes_of(np.column_stack([sides[R], senses[sides[:, 2]]]))
    order = codes.argsort(kind="stable")
    _, first, sizes = np.unique(codes[order], return_index=True, return_counts=True)
    return order[first[:, None] + np.minimum(np.arange(sizes.max(initial=0))[None], sizes[:, None] - 1)]


def _relatives(grammar: Grammar, sides: Sides, mirror: Sides) -> tuple[Grids, Relatives]:
    r1, r2, s1, s2 = sides.T
    none = np.full_like(r1, NO_LABEL)
    parents = [(r1, none), (np.where(r2 == NO_LABEL, r1, r2), none)]
    parts = [(s1, none), (np.where(s2 == NO_LABEL, s1, s2), none)]
    wanted = Relatives(
        own=np.array([sides.T]),
        qualifier=np.array([(r1, r2, none, none)]),
        summariser=np.array([(none, none, s1, s2)]),
        parents=np.array([(*parent, s1, s2) for parent in parents]),
        parent_qualifiers=np.array([(*parent, none, none) for parent in parents]),
        parts=np.array([(r1, r2, *part) for part in parts]),
        part_summarisers=np.array([(none, none, *part) for part in parts]),
        mirror=np.array([mirror.T]),
        mirror_qualifier=np.array([(*mirror.T[:2], none, none)]),
    )
    pairs = np.concatenate(wanted).swapaxes(1, 2)
    grids = Grids.of(_as_sets(pairs) if grammar.space.kind == "trends" else pairs, grammar)
    return grids, Relatives(*np.split(grids.places, np.cumsum([len(part) for part in wanted])[:-1]))


def _as_sets(pairs: np.ndarray) -> np.ndarray:
    """Σ (q ∧ s) is the same whichever side a label is on. So put the lowest of up to three in S, and the rest in R."""
    ordered = np.sort(pairs.astype(np.uint32), axis=-1).astype(np.int32)  # unsigned, NO_LABEL sorts last
    return ordered[..., [1, 2, 0, 3]]
