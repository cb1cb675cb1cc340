"""What is measured of a stretch, in each channel: its values, and how rough they are."""

import numpy as np
from jaxtyping import Float, Float32, Float64

from evomine.patterns.prepare.grid import Cells
from evomine.patterns.tuning import Tuning
from evomine_kernels.arrays import AnyArray, masked_mean, namespace, shifted
from evomine_kernels.frames import running_sums

TRAITS = 3  # of a channel: its value, and the sizes of its first and second differences

Roughness = Float32[AnyArray, "rows 2*channels"]
TraitSums = Float64[AnyArray, "rows traits cells+1"]


def usual_roughness(cells: Cells) -> Roughness:
    """The mean size of each channel's first differences, and then of its second. Never 0."""
    means = masked_mean(_differences(cells), cells.known[:, None])[..., 0]
    return means + np.float32(1e-9)


def trait_sums(cells: Cells, roughness: Roughness) -> TraitSums:
    """Running sums of every channel's values, and then of its differences in units of `roughness`."""
    xp = namespace(cells.values)
    return running_sums(xp.concatenate([cells.values, _differences(cells) / roughness[..., None]], axis=1))


def log_roughness(means: Float[AnyArray, "*frames"]) -> Float32[AnyArray, "*frames"]:
    """Of the mean sizes of differences."""
    xp = namespace(means)
    return xp.log(xp.abs(means).astype(xp.float32) + np.float32(Tuning.smoothest))


def _differences(cells: Cells) -> Float32[AnyArray, "rows 2*channels cells"]:
    """None is taken across a gap."""
    xp = namespace(cells.values)
    has_next = (cells.known & shifted(cells.known, -1, False))[:, None]
    first = xp.where(has_next, shifted(cells.values, -1) - cells.values, 0)
    second = xp.where(has_next & shifted(has_next, 1, False), first - shifted(first, 1), 0)
    return xp.abs(xp.concatenate([first, second], axis=1))
