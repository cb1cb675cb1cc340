"""Whether a sentence says what an earlier one has said."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float32

from evomine.summaries.sentence import Sentence

_OVERLAP, _OVERLAP_IF_ALIKE = 0.4, 0.2  # of the smaller qualifier's time
_MOST_PER_COLUMN = 3


class Gist(NamedTuple):
    kind: str
    topics: set[str]  # of the summariser
    said: set[tuple[str, str]]
    given: set[tuple[str, str]]
    conditions: set[str]  # the qualifier's attributes
    columns: set[str]
    average: str  # the cycle, if the sentence compares with its average
    when: Float32[np.ndarray, " probes"]


def gist_of(sentence: Sentence, probed_rows: np.ndarray) -> Gist:
    summariser, qualifier = sentence.summariser, sentence.qualifier
    topics = {label.topic[0] for label in summariser}
    if any(label.name == "constant" for label in summariser):  # that it hardly varies goes without saying
        topics.add("variability")
    return Gist(
        sentence.view.kind,
        topics,
        {label.sense for label in summariser},
        {label.sense for label in qualifier},
        {label.attribute for label in qualifier},
        {label.column for label in qualifier if label.column},
        sentence.cycle if any(label.attribute == "relative level" for label in summariser) else "",
        sentence.q[probed_rows],
    )


def is_redundant(gist: Gist, earlier: list[Gist]) -> bool:
    if any(sum(column in other.columns for other in earlier) >= _MOST_PER_COLUMN for column in gist.columns):
        return True
    return any(_repeats(gist, other) for other in earlier if other.kind == gist.kind)


def _repeats(gist: Gist, other: Gist) -> bool:
    """Two sentences speak of one topic at much the same times, or turn one another around."""
    if gist.kind == "trends":
        if bool(gist.given) != bool(other.given):
            return False
        if len((gist.said | gist.given) & (other.said | other.given)) > 1:
            return True
    # That two series fall together adds little to their rising together.
    if gist.columns & other.columns and gist.topics & other.topics and gist.conditions == other.conditions != {"state"}:
        return True
    # Mornings and weekends are different things to speak of. Weekend mornings and weekends are not.
    if gist.kind == "calendar" and not gist.conditions & other.conditions:
        return False
    if (gist.average or other.average) and ("time of day" in gist.conditions) != ("time of day" in other.conditions):
        return False
    if not gist.topics & other.topics:
        return False
    if gist.said & other.said and gist.average != other.average:  # high, and then higher than average
        return True
    allowed = _OVERLAP_IF_ALIKE if gist.said & other.said else _OVERLAP
    return bool(np.minimum(gist.when, other.when).sum() > allowed * min(gist.when.sum(), other.when.sum()))
