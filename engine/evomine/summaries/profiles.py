"""The two profiles, as values."""

from collections.abc import Mapping
from dataclasses import dataclass

FEW, HALF, MOST, ALMOST_ALL = range(4)
_PAPER_QUANTIFIERS = {"few": (0, 0, 0.2, 0.4), "around half": (0.2, 0.4, 0.55, 0.75), "most": (0.55, 0.75, 1, 1)}
# "Around half" and "most" overlap, so that every share from a third up has a sentence that is clearly true.
_QUANTIFIERS = _PAPER_QUANTIFIERS | {
    "around half": (0.2, 0.4, 0.6, 0.8),
    "most": (0.5, 0.65, 1, 1),
    "almost all": (0.85, 0.95, 1, 1),
}
WEIGHTINGS = ("auto", "count", "duration")


@dataclass(frozen=True)
class Profile:
    attributes: tuple[str, ...]  # of a trend
    quantifiers: Mapping[str, tuple[float, ...]]
    weightings: tuple[str, ...]  # of sentences about trends
    labels_a_side: int
    simple_form: bool  # whether "Q trends are S" is allowed beside "Q R trends are S"
    context: bool  # coarser time scales, the calendar and the other columns
    quantile_labels: bool  # corners at the quintiles, and variability of the values rather than the residuals
    least_truth: float  # to be on the fronts
    least_focus: float
    curated: bool  # whether the table is a tested, short list rather than the fronts
    eight_bits: bool  # the paper's genome and operators
    method: str = "bottom_up"
    variability: str = "iqr"
    t_norm: str = "min"


PROFILES = {
    "default": Profile(
        attributes=("slope", "duration", "variability", "level"),
        quantifiers=_QUANTIFIERS,
        weightings=("count", "duration"),
        labels_a_side=2,
        simple_form=True,
        context=True,
        quantile_labels=False,
        least_truth=0.5,
        least_focus=0.02,
        curated=True,
        eight_bits=False,
    ),
    "paper": Profile(
        attributes=("duration", "variability"),
        quantifiers=_PAPER_QUANTIFIERS,
        weightings=("count",),
        labels_a_side=1,
        simple_form=False,
        context=False,
        quantile_labels=True,
        least_truth=1e-6,
        least_focus=1e-12,
        curated=False,
        eight_bits=True,
    ),
}
