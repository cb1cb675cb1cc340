"""The quality of sentences "Q R trends are S", a population at a time."""

from collections.abc import Callable
from functools import partial, reduce
from math import prod
from types import ModuleType
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int

from evomine_kernels.platform import by_platform

T_NORMS = ("min", "product", "lukasiewicz")
NO_LABEL = -1


class Sentences(NamedTuple):
    """Indices of a quantifier and of the labels joined by "and" on each side, padded with -1."""

    quantifier: Int[Array, " sentences"]
    qualifier: Int[Array, "sentences qualifier_labels"]
    summariser: Int[Array, "sentences summariser_labels"]


class SummaryMeasures(NamedTuple):
    truth: Float[Array, " sentences"]
    imprecision: Float[Array, " sentences"]
    covering: Float[Array, " sentences"]
    appropriateness: Float[Array, " sentences"]


class SummarySums(NamedTuple):
    """Weighted sums over the trends, with q and s their memberships in each side. Sums of tiles of trends add up."""

    agreeing: Float[Array, " sentences"]  # q ∧ s
    qualified: Float[Array, " sentences"]  # q
    covered: Float[Array, " sentences"]  # q > 0 and s > 0
    touched: Float[Array, " sentences"]  # q > 0


def trapezoid(x: ArrayLike, corners: ArrayLike, *, xp: ModuleType = jnp) -> Any:
    """Membership that rises from a to b and falls from c to d, with (a, b, c, d) on the last axis of `corners`.

    Infinite corners make a shoulder. Pass NumPy as `xp` to stay on the host.
    """
    points, shape = xp.asarray(x), xp.asarray(corners)
    rank = max(points.ndim, shape.ndim - 1)
    points, a, b, c, d = (
        part.reshape((1,) * (rank - part.ndim) + part.shape) for part in (points, *(shape[..., k] for k in range(4)))
    )

    def ramp(x: Array, foot: Array, top: Array) -> Array:
        sloped = xp.isfinite(foot) & (foot < top)
        start, end = xp.where(sloped, foot, 0), xp.where(sloped, top, 1)
        return xp.where(x >= top, 1, xp.where(sloped, xp.maximum(x - start, 0) / (end - start), x > foot))

    return xp.where(xp.isnan(points), xp.nan, xp.minimum(ramp(points, a, b), ramp(-points, -d, -c)))


def conjunction(a: Any, b: Any, t_norm: str, xp: ModuleType = jnp) -> Any:
    if t_norm not in T_NORMS:
        raise ValueError(f"t_norm must be one of {', '.join(T_NORMS)}, got {t_norm!r}")
    if t_norm == "lukasiewicz":  # written so that a membership of 1 leaves the other exactly as it is
        return xp.maximum(xp.minimum(a, b) - (1 - xp.maximum(a, b)), 0)
    return xp.minimum(a, b) if t_norm == "min" else a * b


def summary_sums(
    qualifier: Int[Array, "sentences qualifier_labels"],
    summariser: Int[Array, "sentences summariser_labels"],
    memberships: Float[Array, "labels trends"],
    weights: Float[Array, " trends"],
    t_norm: str = "min",
) -> SummarySums:
    both = partial(conjunction, t_norm=t_norm)
    # Index -1 finds this extra label, which every trend has in full.
    degrees = jnp.concatenate([memberships, jnp.ones_like(memberships[:1])])

    def total(term: Callable[..., Array], *sides: Array) -> Array:
        """Σ weight × term(each side's membership) for each sentence. A pass for each sum is what XLA fuses best."""

        def one(labels: tuple[Array, ...]) -> Array:
            joined = (
                reduce(both, (degrees[label] for label in side)) if len(side) else degrees[NO_LABEL] for side in labels
            )
            return jnp.dot(term(*joined).astype(weights.dtype), weights, precision=lax.Precision.HIGHEST)

        def in_batches(floats: int) -> Array:
            most = int(np.clip(floats // len(weights), 1, count := len(sides[0])))
            # A remainder would be compiled as a second copy.
            return lax.map(one, sides, batch_size=next((n for n in range(most, most // 2, -1) if count % n == 0), most))

        return by_platform(cpu=partial(in_batches, 2**15), accelerator=partial(in_batches, 2**26))

    def qualifier_total(term: Callable[[Array], Array]) -> Array:
        if qualifier.shape[1] != 1:
            return total(term, qualifier)
        return total(term, jnp.arange(len(degrees))[:, None])[qualifier[:, 0]]

    return SummarySums(
        total(both, qualifier, summariser),
        qualifier_total(lambda q: q),
        total(lambda q, s: jnp.minimum(q, s) > 0, qualifier, summariser),
        qualifier_total(lambda q: q > 0),
    )


def label_prevalence(memberships: Any, weights: Any) -> Any:
    """The share of the weight that has each label at all."""
    return ((memberships > 0) * weights[None, :]).sum(axis=1) / weights.sum()


def measures_from_sums(
    sums: SummarySums, qualifier: Any, summariser: Any, prevalence: Any, widths: Any, xp: ModuleType = jnp
) -> tuple[Any, Any, Any, Any]:
    """The share Σ(q ∧ s) / Σq, of which a quantifier makes the truth, and the three measures that need none."""
    labels = [*qualifier.T, *summariser.T]
    widths, prevalence = xp.append(widths, 1), xp.append(prevalence, 1)
    mean_width = prod(widths[label] for label in labels) ** (1 / sum(label != NO_LABEL for label in labels))
    covering = xp.minimum(sums.covered / sums.touched, 1)
    expected = prod(prevalence[label] for label in summariser.T)
    return xp.minimum(sums.agreeing / sums.qualified, 1), 1 - mean_width, covering, xp.abs(expected - covering)


@partial(jax.jit, static_argnames="t_norm")
def summary_measures(
    sentences: Sentences,
    memberships: Float[Array, "labels trends"],
    widths: Float[Array, " labels"],
    quantifiers: Float[Array, "quantifiers 4"],
    *,
    weights: Float[Array, " trends"] | None = None,
    t_norm: str = "min",
) -> SummaryMeasures:
    """Truth, imprecision, covering and appropriateness. All but imprecision are NaN if no trend meets the qualifier.

    `widths` is each label's support as a share of its attribute's range, and `quantifiers` holds trapezoids.
    `weights` scales each trend's part in every sum: 0 for padding, or its duration. `t_norm` is "min", "product" or
    "lukasiewicz".
    """
    weight = jnp.ones_like(memberships[0]) if weights is None else weights.astype(memberships.dtype)
    sides = sentences.qualifier, sentences.summariser
    sums = summary_sums(*sides, memberships, weight, t_norm)
    share, *others = measures_from_sums(sums, *sides, label_prevalence(memberships, weight), widths)
    return SummaryMeasures(trapezoid(share, quantifiers[sentences.quantifier]), *others)
