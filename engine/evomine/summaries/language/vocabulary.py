"""The words that describe a series, as trapezoids in the user's units."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from jaxtyping import Float32, Float64

from evomine.base.errors import InputError, check_choice, check_number
from evomine.summaries.settings import Corners
from evomine.trends.attributes import VARIABILITIES
from evomine_kernels.arrays import AnyArray, namespace
from evomine_kernels.fuzzy import trapezoid

Labels = Mapping[str, Corners]

SCALES = ("fine", "daily", "yearly", "overall")
SLOPES = (
    "quickly decreasing", "decreasing", "slowly decreasing", "constant",
    "slowly increasing", "increasing", "quickly increasing",
)  # fmt: skip
PERIODS = {"time_of_day": 24, "day": 7}  # hours from midnight, and days from the start of Monday
MOST_LABELS = 12
_ROUNDING = 1e-7


def key_of(attribute: str, scale: str) -> str:
    """A level means the same at every time scale. The other attributes have labels for each."""
    return attribute if scale == "fine" or attribute == "level" else f"{attribute}_{scale}"


KEYS = (
    "level", "slope", "duration", "variability",
    *(key_of(name, scale) for scale in SCALES[1:] for name in ("slope", "variability")), *PERIODS,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Vocabulary(Mapping[str, Labels]):
    """Maps an attribute and a label to four corners: membership rises from the first to the second, and falls from
    the third to the fourth. What it leaves out is fitted to each series that it describes."""

    attributes: Mapping[str, Labels]
    time_unit: str | None = None  # of durations and slopes
    log_offset: float | None = None  # if set, slopes and variability are those of log(value + offset)
    variability: str | None = None  # the measure

    def __getitem__(self, attribute: str) -> Labels:
        return self.attributes[attribute]

    def __iter__(self) -> Iterator[str]:
        return iter(self.attributes)

    def __len__(self) -> int:
        return len(self.attributes)

    @property
    def fixes_transform(self) -> bool:
        return any(key.startswith(("slope", "variability")) for key in self)

    def save(self, path: str | PathLike[str]) -> None:
        """As .toml or .json, to edit and to pass to `summarize`."""
        from evomine.summaries.language.vocabulary_file import write_vocabularies

        write_vocabularies(path, self)


def checked_vocabulary(
    attributes: Any, time_unit: Any = None, log_offset: Any = None, variability: Any = None
) -> Vocabulary:
    if not isinstance(attributes, Mapping):
        raise InputError(f"vocabulary must be a file, or map attributes to labels to corners; got {attributes!r}")
    if unknown := [key for key in attributes if key not in KEYS]:
        raise InputError(f"vocabulary must name attributes among {', '.join(KEYS)}; got {unknown[0]!r}")
    return Vocabulary(
        {key: _checked_labels(key, labels) for key, labels in attributes.items()},
        None if time_unit is None else str(time_unit),
        None if log_offset is None else check_number("the vocabulary's log_offset", log_offset, 0),
        None if variability is None else check_choice("the vocabulary's measure", variability, VARIABILITIES),
    )


def _checked_labels(key: str, labels: Any) -> Labels:
    if not isinstance(labels, Mapping) or not 1 <= len(labels) <= MOST_LABELS:
        raise InputError(f"vocabulary must give {key} from 1 to {MOST_LABELS} labels, each with four corners")
    checked = {}
    for name, corners in labels.items():
        if key.startswith("slope"):
            check_choice(f"a label of the vocabulary's {key}", name, SLOPES)
        listed = list(corners) if isinstance(corners, list | tuple | np.ndarray) else []
        if len(listed) != 4 or not all(isinstance(corner, Real) for corner in listed):
            raise InputError(f"the vocabulary's {key} label {name!r} needs four numbers; got {corners!r}")
        a, b, c, d = map(float, listed)
        if key in PERIODS and not all(0 <= corner <= PERIODS[key] for corner in listed):
            raise InputError(f"the vocabulary's {key} label {name!r} needs corners from 0 to {PERIODS[key]}")
        rising = unwrapped((a, b, c, d), PERIODS[key]) if key in PERIODS else (a, b, c, d)
        if not (rising[0] <= rising[1] <= rising[2] <= rising[3] and rising[1] < np.inf and rising[2] > -np.inf):
            raise InputError(f"the vocabulary's {key} label {name!r} needs its corners in rising order; got {corners}")
        checked[str(name)] = a, b, c, d
    return checked


def unwrapped(corners: Corners, period: float) -> tuple[float, ...]:
    """Corners on a cycle, such as a night's, in rising order."""
    return tuple(corner + period * (corner < corners[0]) for corner in corners)


def memberships(
    values: Float64[AnyArray, "series #labels rows"], corners: Float64[AnyArray, "series labels 4"]
) -> Float32[AnyArray, "series labels rows"]:
    """From float64, because whether one is above 0 can hang on digits that float32 drops. NaN has no label."""
    xp = namespace(values)
    degrees = trapezoid(values, corners[:, :, None], xp=xp).astype(np.float32)
    return xp.where(degrees > _ROUNDING, degrees, 0)
