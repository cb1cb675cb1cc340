"""What the labels mean, in the user's units."""

import math
from collections.abc import Callable

from evomine.display.text import duration_text, number_text
from evomine.summaries.language.grammar import grammars_of
from evomine.summaries.language.vocabulary import Labels
from evomine.summaries.settings import DAY, HOUR, YEAR
from evomine.summaries.tabulate.details import Subject

_MEASURES = {"iqr": "interquartile range", "range": "range", "variance": "variance", "std": "standard deviation"}
_SCALES = {"": "", "daily": " within the day", "yearly": " within the year", "overall": " over the long run"}
_PER = (("a year", YEAR), ("a month", YEAR / 12), ("a day", DAY), ("an hour", HOUR), ("a minute", 60), ("a second", 1))


def keys_in_use(subject: Subject, spaces: list[int], sentences: list[int]) -> list[str]:
    """The attributes, at their scales, of the series' own labels in these sentences."""
    grammars = grammars_of(subject.layout)
    used = {
        "time_of_day" if label.attribute == "time of day" else label.source
        for space, sentence in zip(spaces, sentences, strict=True)
        for label in grammars[space].named(grammars[space].sides[sentence])
    }
    return [key for key in subject.vocabulary if key in used]


def title(subject: Subject, key: str) -> str:
    attribute, _, scale = key.partition("_")
    text = attribute.capitalize() + _SCALES[scale]
    if attribute != "variability":
        return text
    about = "" if subject.profile.quantile_labels else " about the trend"
    return f"{text} ({_MEASURES[subject.layout.words.measure]}{about})"


def legend(subject: Subject, key: str) -> str:
    """Each label between the points where it holds by half."""
    labels = subject.vocabulary[key]
    spans = {name: ((a + b) / 2, (c + d) / 2) for name, (a, b, c, d) in labels.items()}
    if key == "time_of_day":
        return "Time of day: " + "; ".join(f"{name}: {low:g} to {high:g} h" for name, (low, high) in spans.items())
    if key.startswith("slope"):
        amount, per = slope_units(subject, key)
        text = "; ".join(f"{name}: {_span(*span, amount)}" for name, span in _both_ways(spans, labels).items())
        return f"{title(subject, key)}, in change {per[0]}: {text}"
    amount = _amount(subject, key, [end for span in spans.values() for end in span if math.isfinite(end)])
    return f"{title(subject, key)}: " + "; ".join(f"{name}: {_span(*span, amount)}" for name, span in spans.items())


def slope_units(subject: Subject, key: str) -> tuple[Callable[[float], str], tuple[str, float]]:
    """Change in the longest unit of time that a typical trend outlasts. On a log scale, change is in per cent."""
    unit = subject.series.unit
    duration = subject.mean_durations[key.partition("_")[2] or "fine"]
    per = ("a row" if unit == "rows" else f"a unit of {unit}", 1.0)
    if unit == "seconds":
        per = next((pair for pair in _PER if pair[1] <= 2 * duration), _PER[-1])
    if subject.vocabulary.log_offset is None:
        return lambda slope: number_text(slope * per[1]), per
    return lambda slope: f"{number_text(100 * math.expm1(min(slope * per[1], 50)))}%", per


def _both_ways(spans: dict[str, tuple[float, float]], labels: Labels) -> dict[str, tuple[float, float]]:
    """Where falls mirror rises, as fitted ones do, three figures say it all."""
    mirrored = {
        name.replace("increasing", "decreasing"): tuple(-x for x in c[::-1])
        for name, c in labels.items()
        if "inc" in name
    }
    if len(labels) < 7 or any(not all(map(math.isclose, labels[name], corners)) for name, corners in mirrored.items()):
        return spans
    still = {"constant": (-math.inf, spans["constant"][1])}
    return still | {"slowly": spans["slowly increasing"], "quickly": spans["quickly increasing"]}


def _amount(subject: Subject, key: str, ends: list[float]) -> Callable[[float], str]:
    unit = subject.series.unit
    if key == "duration":
        return duration_text if unit == "seconds" else lambda value: f"{number_text(value)} {unit}"
    if key != "level" and subject.vocabulary.log_offset is not None and subject.layout.words.measure != "variance":
        return lambda value: f"{number_text(100 * math.expm1(min(value, 50)))}%"
    if len(set(ends)) < 2 or (digits := math.log10(max(map(abs, ends)) / (max(ends) - min(ends)))) < 1.5:
        return number_text
    return lambda value: f"{value:,.{min(int(digits) + 3, 17)}g}"  # such as air pressures, which differ in late digits


def _span(low: float, high: float, amount: Callable[[float], str]) -> str:
    if math.isinf(low):
        return "any" if math.isinf(high) else f"under {amount(high)}"
    return f"over {amount(low)}" if math.isinf(high) else f"{amount(low)} to {amount(high)}"
