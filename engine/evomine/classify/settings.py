"""A classifier's parameters, checked, with the profile's values filled in."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from evomine.base.errors import InputError, check_choice, check_integer, check_number, check_profile
from evomine.distance.normalization import check_normalize
from evomine.evolution.driver import MAX_GENERATIONS, MAX_POPULATION

_OPTIMIZER_OF = {"default": "gradient", "paper": "cga"}
_WARP = 0.12
# On 10,000 series of 128, an H100 saved 1.35 s of 16 cores' time.
_SECONDS_A_SAMPLE = 1.7e-5
PRODUCTS_A_SECOND = 4e10  # of frames, on one core


class Settings(NamedTuple):
    profile: str
    ratio: int
    optimizer: str
    population: int
    generations: int
    margin: float
    combine: bool
    warp: float
    normalize: str

    @staticmethod
    def of(given: Mapping[str, Any]) -> "Settings":
        profile, optimizer, combine = check_profile(given["profile"]), given["optimizer"], given["combine"]
        optimizer = _OPTIMIZER_OF[profile] if optimizer is None else optimizer
        check_choice("optimizer", optimizer, ("cga", "de", "gradient"))
        if combine not in (None, False, True):
            raise InputError(f"combine must be True, False or None; got {combine!r}")
        warp = None if given["warp"] is None else check_number("warp", given["warp"], 0, 0.5)
        if combine is None:
            combine = bool(warp) or (profile, optimizer) == ("default", "gradient")
        if profile == "paper" and combine:
            raise InputError("the paper profile is the weighted PAA distance alone; it takes no warp or combine")
        if warp and not combine:
            raise InputError("warp belongs to the combined distance, so it cannot go with combine=False")
        if (margin := check_number("margin", given["margin"], 0, 1e6)) and optimizer == "gradient":
            raise InputError("margin belongs to the optimizers cga and de; the gradient's loss is smooth already")
        return Settings(
            profile,
            check_integer("ratio", given["ratio"], 1, 2**31),
            optimizer,
            check_integer("population", given["population"], 1, MAX_POPULATION),
            check_integer("generations", given["generations"], 1, MAX_GENERATIONS),
            margin,
            bool(combine),
            _WARP * bool(combine) if warp is None else warp,
            check_normalize(given["normalize"]),
        )

    def gpu_saving(self, shape: tuple[int, ...]) -> float:
        """In seconds of one core, for a fit to samples of this shape."""
        samples = math.prod(shape)
        evaluations = 0 if self.optimizer == "gradient" else self.population * self.generations
        return samples * _SECONDS_A_SAMPLE + evaluations * shape[0] * samples / self.ratio / PRODUCTS_A_SECOND
