"""Scores sentences on the device, in tiles of two fixed shapes, so that all series share two programs."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Float64, Int

from evomine.base.buckets import bucket, pad_to
from evomine.base.programs import Program
from evomine.summaries.grammar import R, S, Sides
from evomine.summaries.profiles import Profile
from evomine.summaries.views import View
from evomine_kernels.fuzzy import SummarySums, label_prevalence, measures_from_sums, summary_sums, trapezoid

MEASURES = ["truth", "imprecision", "covering", "appropriateness"]
LEAST_LABELS = 128
_SMALL, _LARGE = (1024, 512), (4096, 2048)  # sentences, rows
_SMALL_WORK = 2**25


class Scored(NamedTuple):
    """The sentences of one view that are true enough, and supported enough, to be on the fronts."""

    quantifier: Int[np.ndarray, " sentences"]
    sides: Sides
    measures: Float64[np.ndarray, "sentences 4"]
    share: Float64[np.ndarray, " sentences"]
    focus: Float64[np.ndarray, " sentences"]


def _tile_sums(
    sides: Int[Array, "sentences 4"], degrees: Array, weights: Array, t_norm: str
) -> Float[Array, "4 sentences"]:
    return jnp.stack(summary_sums(sides[R], sides[S], degrees, weights, t_norm))


_TILE_SUMS: Program[..., Array] = Program(_tile_sums)


def sums_of(view: View, sides: Sides) -> SummarySums:
    """As shares of the view's whole weight."""
    labels, rows = view.degrees.shape
    height, width = _SMALL if len(sides) * rows <= _SMALL_WORK or rows <= _SMALL[1] else _LARGE
    blocks = [pad_to(sides[at : at + height].astype(np.int32), height) for at in range(0, len(sides), height)]
    weights = (view.weights / view.weights.mean()).astype(np.float32)
    totals = np.zeros((4, len(blocks) * height))
    for at in range(0, rows if blocks else 0, width):
        degrees = np.zeros((bucket(labels, smallest=LEAST_LABELS), width), np.float32)
        degrees[:labels, : rows - at] = view.degrees[:, at : at + width]
        part = pad_to(weights[at : at + width], width)
        totals += np.hstack(
            [np.asarray(sums) for sums in [_TILE_SUMS(block, degrees, part, view.t_norm) for block in blocks]]
        )
    return SummarySums(*totals[:, : len(sides)] / rows)


def score(
    view: View, sides: Sides, profile: Profile, quantifiers: Int[np.ndarray, " sentences"] | None = None
) -> Scored:
    """Each pair of sides under its own quantifier or, with none given, under every one."""
    sums = sums_of(view, sides)
    supported = np.flatnonzero(np.asarray(sums.qualified) >= profile.least_focus)
    sides, sums = sides[supported], SummarySums(*(part[supported] for part in sums))
    widths, prevalence = np.array([label.width for label in view.labels]), label_prevalence(view.degrees, view.weights)
    share, *others = measures_from_sums(sums, sides[R], sides[S], prevalence, widths, np)
    shapes = np.array(list(profile.quantifiers.values()), float)
    truth = trapezoid(share[None, :], shapes[:, None, :], xp=np)
    wanted = True if quantifiers is None else np.arange(len(shapes))[:, None] == quantifiers[None, supported]
    quantifier, at = np.nonzero((truth >= profile.least_truth) & wanted)
    # The digits that float32 leaves in doubt must not decide who dominates whom.
    measures = np.column_stack([truth[quantifier, at], *(measure[at] for measure in others)]).round(5)
    return Scored(quantifier, sides[at], measures, share[at], np.minimum(np.asarray(sums.qualified)[at], 1))
