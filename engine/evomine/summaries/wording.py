"""Sentences in English."""

from evomine.summaries.labels import Label
from evomine.summaries.profiles import ALMOST_ALL, FEW
from evomine.summaries.sentence import Counts, Sentence

_OF_TRENDS = ("Few", "Around half of the", "Most", "Almost all")
_OF_TIME = ("little of the time", "around half of the time", "most of the time", "almost all the time")
_NOUNS = {"increasing": "rises", "decreasing": "falls", "constant": "flat trends"}
_SPEEDS = {"quickly": "quick", "slowly": "slow", "": ""}
_LISTED_MONTHS = 4
_ALL = 0.9995


def short_name(name: str) -> str:
    """What a sentence calls a column. A long description is cut at its first comma."""
    if name == "series":
        return "the series"
    if name.isdecimal():
        return f"column {name}"
    return name.partition(", ")[0] if len(name) > 24 else name


def in_words(sentence: Sentence, word: str | None) -> str:
    """With no `word` for the series, the paper's bare form: "Most long trends have low variability"."""
    view, qualifier, quantifier = sentence.view, sentence.qualifier, sentence.quantifier
    everything = quantifier == ALMOST_ALL and sentence.share >= _ALL
    if not view.by_time:
        amount = "All" if everything else _OF_TRENDS[quantifier]
        return f"{amount} {_trends(qualifier, word)} {_of_trends(sentence.summariser, qualifier)}"
    amount = "all the time" if everything else _OF_TIME[quantifier]
    if view.kind == "trends" and any(label.attribute != "level" for label in qualifier):
        return _capital(f"{_trends(qualifier, word)} {_of_trends(sentence.summariser, qualifier)} {amount}")
    word = word or "the series"
    claim = _joined([_of_series(label) for label in _level_first(sentence.summariser)])
    if not qualifier:
        return (
            f"Over the long run, {word} {claim} {amount}"
            if view.scale.name == "overall"
            else f"{_capital(amount)}, {word} {claim}"
        )
    when = _capital(_on_calendar(qualifier) if view.kind == "calendar" else _while(qualifier))
    if quantifier == FEW and len(sentence.summariser) == 1 and claim.startswith("is "):
        return f"{when}, {word} is {'never' if sentence.share <= 1 - _ALL else 'rarely'} {claim[3:]}"
    return f"{when}, {word} {claim} {amount}"


def with_counts(text: str, counts: Counts) -> str:
    return f"{text} ({counts.held:,} of {counts.total:,} {counts.unit})"


def side_text(labels: list[Label]) -> str:
    return " and ".join(f"{label.column} {label.name}".strip() for label in labels)


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _level_first(labels: list[Label]) -> list[Label]:
    return sorted(labels, key=lambda label: (label.attribute != "level", label.attribute == "variability"))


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


def _of_series(label: Label) -> str:
    if label.attribute == "variability":
        return f"has {label.name} variability"
    if label.attribute == "duration":
        return f"is in {_a(_length(label))} trend"
    return f"is {_slope(label) if label.attribute == 'slope' else label.name}"


def _trends(qualifier: list[Label], word: str | None) -> str:
    labels = {label.attribute: label for label in qualifier}
    slope = labels.get("slope")
    adjectives = [_length(labels["duration"])] if "duration" in labels else []
    adjectives += [_SPEEDS[slope.speed]] if slope and slope.speed else []
    parts = [", ".join(adjectives), _NOUNS[slope.direction] if slope else "trends", f"in {word}" if word else ""]
    parts += [f"at {_a(labels['level'].name)} level"] if "level" in labels else []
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


def _while(qualifier: list[Label]) -> str:
    first, *others = qualifier
    if others and others[0].column == first.column:
        return f"while {first.column} is {first.name} and {others[0].name}"
    return "while " + " and ".join(f"{label.column or 'it'} is {label.name}" for label in qualifier)


def _on_calendar(qualifier: list[Label]) -> str:
    first, *days = qualifier
    if first.attribute == "month":
        *earlier, last = first.parts
        if len(first.parts) > _LISTED_MONTHS:
            return f"from {first.name}"
        return f"in {', '.join(earlier)} and {last}" if earlier else f"in {last}"
    if first.attribute == "day":
        return f"{'on' if first.name != 'weekend' else 'at'} {first.name}s"
    if days:
        return f"on {days[0].name} {' and '.join(f'{part}s' for part in first.parts)}"
    if "night" not in first.parts:
        return f"in the {first.name}"
    return " and ".join("at night" if part == "night" else f"in the {part}" for part in first.parts)
