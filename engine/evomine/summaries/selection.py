"""The short list: the best sentences that pass their tests and say something that the others do not."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evomine.summaries.calendar import DAYS
from evomine.summaries.interest import candidates_of
from evomine.summaries.labels import Label
from evomine.summaries.profiles import FEW
from evomine.summaries.redundancy import Gist, gist_of, is_redundant
from evomine.summaries.search import Searched
from evomine.summaries.sentence import Sentence
from evomine.summaries.significance import blocks, contrast_z, critical_z, drift_z, shift_z
from evomine.summaries.subject import Subject
from evomine.summaries.timeline import LEAST_CYCLES, owner
from evomine_kernels.fuzzy import NO_LABEL

_LEAST_HELD = 0.6  # the least share of its occasions, or of its trends, on which a sentence holds
_LEAST_SPELLS = 3
_LEAST_OF_ONE_DAY = 6  # of seven days, one often stands out for a few weeks
_LINKED_Z = 2.0  # enough where the columns are known to move together
# What is left of a sentence's worth for each chosen one of its kind on the same topic, and in the same sense too.
_REPEAT = 0.6
_QUIET = 0.4  # the most noise, in spreads, of a series that may be called constant


class Chosen(NamedTuple):
    part: int  # which of the searched views
    place: int  # in its scored sentences
    sentence: Sentence
    otherwise: float


def short_list(subject: Subject, searched: list[Searched], linked: Callable[[str], bool], count: int) -> list[Chosen]:
    found = [candidates_of(one.view, one.scored) for one in searched]
    places = [(part, at) for part, some in enumerate(found) for at in range(len(some.places))]
    worth = np.concatenate([[], *(some.worth for some in found)])
    themes = np.array([_theme(searched[part], found[part].places[at]) for part, at in places])
    probed = [owner(one.view.starts, subject.timeline.probes) for one in searched]
    chosen: list[Chosen] = []
    gists: list[Gist] = []
    while len(chosen) < count and len(worth) and worth[best := int(worth.argmax())] > 0:
        (part, at), worth[best] = places[best], 0
        (view, scored, space, *_), index = searched[part], int(found[part].places[at])
        sentence = Sentence(view, int(scored.quantifier[index]), scored.sides[index], float(scored.share[index]))
        if is_redundant(gist := gist_of(sentence, probed[part]), gists):
            continue
        # Each further label multiplies the sentences that were tried, and with them the chances of a fluke.
        tried = min(space, 6 * len(view.labels) ** int((sentence.sides != NO_LABEL).sum()))
        if _is_real(subject, sentence, critical_z(tried), float(found[part].asymmetry[at]), linked):
            chosen.append(Chosen(part, index, sentence, float(found[part].otherwise[at])))
            gists.append(gist)
            worth *= np.where(themes == themes[best][None, :], _REPEAT, 1).prod(axis=1)
    return chosen


def _theme(searched: Searched, index: int) -> tuple[str, str]:
    view, (first, _, said, _) = searched.view, searched.scored.sides[index]
    if view.kind != "calendar":
        return view.kind, view.kind
    (topic, sense), when = view.labels[said].sense, view.labels[first].attribute
    return f"{when} {sense if topic == 'slope' else topic}", f"{when} {topic} {sense}"


def _is_real(
    subject: Subject, sentence: Sentence, strict: float, asymmetry: float, linked: Callable[[str], bool]
) -> bool:
    view, sign = sentence.view, -1 if sentence.quantifier == FEW else 1
    if not sentence.qualifier:
        return _holds_throughout(subject, sentence)
    if view.kind == "calendar":
        return _is_habit(subject, sentence, strict, sign)
    held, total, _ = sentence.counts(subject.series)
    if not view.by_time and held < _LEAST_HELD * total:
        return False
    if view.kind == "trends" and asymmetry < np.inf:
        return asymmetry > strict
    if np.count_nonzero(np.diff(sentence.q >= 0.5, prepend=False)) < 2 * _LEAST_SPELLS - 1:
        return False
    root = np.sqrt(view.weights / view.weights.mean())
    z = sign * shift_z(*(root * (side - np.average(side, weights=view.weights)) for side in (sentence.q, sentence.s)))
    if view.kind != "states":
        return z > strict
    # Two columns on one timetable agree under many shifts too, but they also agree in every stretch of time.
    z = max(z, sign * contrast_z(sentence.q, sentence.s, view.weights, blocks(len(root)))[0])
    return z > strict or (z > _LINKED_Z and all(linked(label.column) for label in sentence.qualifier))


def _holds_throughout(subject: Subject, sentence: Sentence) -> bool:
    (label,), scale = sentence.summariser, sentence.view.scale
    if label.attribute == "level":
        return True
    if label.name == "constant":
        return scale.name == "fine" and scale.noise < _QUIET
    return drift_z(scale.means) * (1 if label.direction == "increasing" else -1) > critical_z(4)


def _is_habit(subject: Subject, sentence: Sentence, strict: float, sign: int) -> bool:
    """It recurs on most of its occasions, in a cycle that the series really has."""
    view, (first, *rest), cycle = sentence.view, sentence.qualifier, sentence.cycle
    held, total, _ = sentence.counts(subject.series)
    if cycle not in subject.timeline.cycles or total < LEAST_CYCLES[cycle] or held < _LEAST_HELD * total:
        return False
    if first.name in DAYS and total < _LEAST_OF_ONE_DAY:
        return False
    # With the label in the middle of its cycle, a drift does not pass for a contrast.
    cycles = np.floor(view.positions[cycle] - first.phase + (1 - first.width) / 2)
    z, telling = contrast_z(sentence.q, sentence.s, view.weights, cycles)
    needed = min(3, 0.7 * np.sqrt(telling)) if cycle in subject.real_cycles else strict
    return telling >= LEAST_CYCLES[cycle] and sign * z > needed and all(_days_differ(sentence, day) for day in rest)


def _days_differ(sentence: Sentence, day: Label) -> bool:
    """Whether "weekday mornings" says more than "mornings", counting each morning once."""
    view, first = sentence.view, sentence.qualifier[0]
    hours, days = view.degrees[sentence.sides[0]], view.degrees[sentence.sides[1]]
    if day.width < 0.5 and len(sentence.occasions(sentence.q, day._replace(name="weekend"))) < LEAST_CYCLES["week"]:
        return False
    inside, outside = (sentence.occasions(view.both(hours, part), first) for part in (days, 1 - days))
    if not len(outside):
        return False
    shares = np.concatenate([inside, outside])
    z = (inside.mean() - outside.mean()) / max(shares.std() * np.sqrt(1 / len(inside) + 1 / len(outside)), 1e-9)
    return bool(z > min(3.3, 0.8 * np.sqrt(len(shares))))
