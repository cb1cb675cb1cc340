"""Sentences in English."""

import re
from typing import NamedTuple

from evomine.summaries.language.labels import Label
from evomine.summaries.language.spaces import Space
from evomine.summaries.settings import ALMOST_ALL, FEW

_OF_TRENDS = ("few", "around half of the", "most", "almost all")
_OF_TIME = ("little of the time", "around half of the time", "most of the time", "almost all the time")
_NOUNS = {"increasing": "rises", "decreasing": "falls", "constant": "flat trends"}
_SPEEDS = {"quickly": "quick", "slowly": "slow", "": ""}
_PLURAL = re.compile(r"(the )?(?!series|news)[A-Za-z][a-z]+[^aisu\W\d_]s")
_LISTED_MONTHS = 4
# Shares at which the wording changes. A sentence's band is how many of them its share has reached.
BANDS = (0.0005, 0.1, 0.9995)
_NEVER, _RARELY, _SOMETIMES, _ALWAYS = range(4)


class Sentence(NamedTuple):
    space: Space
    quantifier: int
    qualifier: list[Label]  # with any neighbour's name as its column
    summariser: list[Label]
    band: int


class _Agreement(NamedTuple):
    be: str
    have: str
    it: str
    its: str


def short_name(name: str) -> str:
    """What a sentence calls a column. A long description is cut at its first comma."""
    if name.lower() in ("series", "value", "values"):
        return f"the {name.lower()}"
    if name.isdecimal():
        return f"column {name}"
    return name.partition(", ")[0] if len(name) > 24 else name


def in_words(sentence: Sentence, word: str | None) -> str:
    """With no `word` for the series, the paper's bare form: "Most long trends have low variability"."""
    space = sentence.space
    shaped = space.kind == "trends" and any(label.attribute != "level" for label in sentence.qualifier)
    text = (
        _about_trends(sentence, word) if shaped or not space.by_time else _about_series(sentence, word or "the series")
    )
    return text[0].upper() + text[1:]


def occasion_word(label: Label) -> str:
    """What a calendar sentence counts, by the first label of its qualifier."""
    if label.attribute == "month":
        return "years"
    return f"{label.name}s" if len(label.parts) == 1 else "nights" if "night" in label.parts else "days"


def side_text(labels: list[Label]) -> str:
    return " and ".join(f"{label.column} {label.name}".strip() for label in labels)


def _about_trends(sentence: Sentence, word: str | None) -> str:
    qualifier, by_time = sentence.qualifier, sentence.space.by_time
    claim = _of_trends(sentence.summariser, qualifier) + (f" {_how_long(sentence)}" if by_time else "")
    amount = (
        "all" if sentence.quantifier == ALMOST_ALL and sentence.band == _ALWAYS else _OF_TRENDS[sentence.quantifier]
    )
    if word and qualifier and (level := qualifier[-1]).attribute == "level":
        verbs, some = _agreement(word), "" if by_time else f"{amount.removesuffix(' of the')} of "
        return f"when {word} {verbs.be} {level.name}, {some}{verbs.its} {_trends(qualifier[:-1], None)} {claim}"
    return f"{'' if by_time else f'{amount} '}{_trends(qualifier, word)} {claim}"


def _about_series(sentence: Sentence, word: str) -> str:
    space = sentence.space
    qualifier = sentence.qualifier
    verbs = _agreement(word)
    amount = _how_long(sentence)
    in_order = sorted(
        sentence.summariser, key=lambda label: (label.attribute != "level", label.attribute == "variability")
    )
    claim = _joined([_of_series(label, verbs) for label in in_order])
    if not qualifier:
        overall = space.scale == "overall"
        return f"over the long run, {word} {claim} {amount}" if overall else f"{amount}, {word} {claim}"
    when = _on_calendar(qualifier) if space.kind == "calendar" else _while(qualifier, verbs)
    verb, _, rest = claim.partition(" ")
    if sentence.quantifier == FEW and len(in_order) == 1 and verb == verbs.be and sentence.band <= _RARELY:
        return f"{when}, {word} {verb} {'never' if sentence.band == _NEVER else 'rarely'} {rest}"
    return f"{when}, {word} {claim} {amount}"


def _how_long(sentence: Sentence) -> str:
    # A series may jump between two trends, and wobbles within one, so no slope holds all the time.
    exact = sentence.band == _ALWAYS and all(label.attribute != "slope" for label in sentence.summariser)
    return "all the time" if exact and sentence.quantifier == ALMOST_ALL else _OF_TIME[sentence.quantifier]


def _agreement(word: str) -> _Agreement:
    return (
        _Agreement("are", "have", "they", "their") if _PLURAL.fullmatch(word) else _Agreement("is", "has", "it", "its")
    )


def _joined(claims: list[str]) -> str:
    """Two claims share a verb where they can."""
    if len(claims) == 2 and claims[0].split()[0] == claims[1].split()[0]:
        return f"{claims[0]} and {claims[1].partition(' ')[2]}"
    return " and ".join(claims)


def _a(words: str) -> str:
    return f"{'an' if words[:1].lower() in 'aeiou' else 'a'} {words}"


def _slope(label: Label) -> str:
    return f"{label.direction} {label.speed}".strip()


def _length(label: Label) -> str:
    return "average-length" if label.name == "average" else label.name


def _of_series(label: Label, verbs: _Agreement) -> str:
    if label.attribute == "variability":
        return f"{verbs.have} {label.name} variability"
    if label.attribute == "duration":
        return f"{verbs.be} in {_a(_length(label))} trend"
    if label.attribute == "relative level":
        return f"{verbs.be} {label.name.replace(' its ', f' {verbs.its} ')}"
    return f"{verbs.be} {_slope(label) if label.attribute == 'slope' else label.name}"


def _trends(qualifier: list[Label], word: str | None) -> str:
    labels = {label.attribute: label for label in qualifier}
    slope = labels.get("slope")
    adjectives = [_length(labels["duration"])] if "duration" in labels else []
    adjectives += [_SPEEDS[slope.speed]] if slope and slope.speed else []
    parts = [", ".join(adjectives), _NOUNS[slope.direction] if slope else "trends", f"in {word}" if word else ""]
    parts += [f"with {labels['variability'].name} variability"] if "variability" in labels else []
    return " ".join(filter(None, parts))


def _of_trends(summariser: list[Label], qualifier: list[Label]) -> str:
    def claim(label: Label) -> str:
        if label.attribute == "variability":
            return f"have {label.name} variability"
        if label.attribute == "level":
            return f"are at {_a(label.name)} level"
        if label.attribute == "duration":
            return f"are {'of average length' if label.name == 'average' else label.name}"
        return f"are {_SPEEDS[label.speed] if any(map(label.refines, qualifier)) else _slope(label)}"

    return _joined([claim(label) for label in sorted(summariser, key=lambda label: label.attribute == "variability")])


def _while(qualifier: list[Label], own: _Agreement) -> str:
    def clause(label: Label) -> str:
        opening = f"{label.column} {_agreement(str(label.column)).be}" if label.column else f"{own.it} {own.be}"
        return f"{opening} {label.name}"

    first, *others = qualifier
    rest = [label.name if label.column == first.column else clause(label) for label in others]
    return "while " + " and ".join([clause(first), *rest])


def _on_calendar(qualifier: list[Label]) -> str:
    first, *days = qualifier
    if first.attribute == "month":
        *earlier, last = first.parts
        if len(first.parts) > _LISTED_MONTHS:
            return f"from {first.name}"
        return f"in {', '.join(earlier)} and {last}" if earlier else f"in {last}"
    if first.attribute == "day":
        return f"{'at' if first.name == 'weekend' else 'on'} {first.name}s"
    if days:
        return f"on {days[0].name} {' and '.join(f'{part}s' for part in first.parts)}"
    if "night" not in first.parts:
        return f"in the {first.name}"
    return " and ".join("at night" if part == "night" else f"in the {part}" for part in first.parts)
