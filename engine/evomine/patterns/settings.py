"""What the user asks of `find_patterns`, checked."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Int

from evomine.base.errors import InputError, check_integer, check_number, check_profile
from evomine.distance.normalization import check_normalize
from evomine.patterns.paper.cutting import THRESHOLD
from evomine.patterns.tuning import Tuning

SHORTEST = 4  # samples


@dataclass(frozen=True)
class Settings:
    """The arguments of `find_patterns` that have these names."""

    profile: str
    count: int | None
    threshold: float | None
    min_members: int
    min_length: int | None
    max_length: int | None
    normalize: str
    smoothing: int | None

    @property
    def is_paper(self) -> bool:
        return self.profile == "paper"

    @property
    def shortest(self) -> int:
        """The least length of a family."""
        if self.min_length or not self.max_length:
            return self.min_length or Tuning.shortest
        return min(max(self.max_length // 2, SHORTEST), Tuning.shortest)

    def longest(self, size: Int[np.ndarray, " recordings"]) -> Int[np.ndarray, " recordings"]:
        """The greatest, in recordings of so many cells."""
        asked = self.max_length or np.maximum(2 * self.shortest, size // Tuning.least_repeats)
        return np.maximum(np.minimum(asked, size), self.shortest)


def checked_settings(
    *,
    profile: str = "default",
    count: int | None = None,
    threshold: float | None = None,
    min_members: int = 3,
    min_length: int | None = None,
    max_length: int | None = None,
    normalize: str = "offset",
    smoothing: int | None = None,
) -> Settings:
    """From the arguments of `find_patterns`."""
    if check_profile(profile) == "paper" and threshold is None:
        threshold = THRESHOLD
    settings = Settings(
        profile=profile,
        count=None if count is None else check_integer("count", count, 1),
        threshold=None if threshold is None else check_number("threshold", threshold, 0, 1),
        min_members=check_integer("min_members", min_members, 2),
        min_length=None if min_length is None else check_integer("min_length", min_length, SHORTEST),
        max_length=None if max_length is None else check_integer("max_length", max_length, SHORTEST),
        normalize=check_normalize(normalize),
        smoothing=None if smoothing is None else check_integer("smoothing", smoothing, 1),
    )
    if settings.min_length and settings.max_length and settings.min_length > settings.max_length:
        raise InputError(f"min_length ({min_length}) is greater than max_length ({max_length})")
    return settings
