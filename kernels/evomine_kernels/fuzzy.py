"""The quality of sentences "Q R trends are S", a population at a time."""

from functools import partial, reduce
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int

TNorm = Literal["min", "product", "lukasiewicz"]
NO_LABEL = -1

_T_NORMS = {
    "min": jnp.minimum,
    "product": jnp.multiply,
    # Written so that a membership of 1 leaves the other exactly as it is.
    "lukasiewicz": lambda a, b: jnp.maximum(jnp.minimum(a, b) - (1 - jnp.maximum(a, b)), 0),
}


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


def trapezoid(x: ArrayLike, corners: ArrayLike) -> Array:
    """Membership that rises from a to b and falls from c to d, with (a, b, c, d) on the last axis of `corners`."""
    x, a, b, c, d = jnp.broadcast_arrays(x, *jnp.moveaxis(jnp.asarray(corners), -1, 0))
    rising = jnp.where(x >= b, 1, jnp.where(x <= a, 0, (x - a) / (b - a)))
    falling = jnp.where(x <= c, 1, jnp.where(x >= d, 0, (d - x) / (d - c)))
    return jnp.where(jnp.isnan(x), jnp.nan, jnp.minimum(rising, falling))


@partial(jax.jit, static_argnames="t_norm")
def summary_measures(
    sentences: Sentences,
    memberships: Float[Array, "labels trends"],
    widths: Float[Array, " labels"],
    quantifiers: Float[Array, "quantifiers 4"],
    *,
    weights: Float[Array, " trends"] | None = None,
    t_norm: TNorm = "min",
) -> SummaryMeasures:
    """Truth, imprecision, covering and appropriateness. All but imprecision are NaN if no trend meets the qualifier.

    `widths` is each label's support as a share of its attribute's range, and `quantifiers` holds trapezoids.
    `weights` scales each trend's part in every sum: 0 for padding, or its duration.
    """
    if t_norm not in _T_NORMS:
        raise ValueError(f"t_norm must be one of {', '.join(_T_NORMS)}, got {t_norm!r}")
    both = _T_NORMS[t_norm]
    weight = jnp.ones_like(memberships[0]) if weights is None else weights.astype(memberships.dtype)
    # Index -1 finds this extra label, which every trend has in full.
    degrees = jnp.concatenate([memberships, jnp.ones_like(memberships[:1])])

    def total(values: Array) -> Array:
        return (values * weight[None, :]).sum(axis=1)

    def sums(labels: tuple[Array, Array]) -> Array:
        q, s = (reduce(both, (degrees[label] for label in side)) for side in labels)
        return jnp.stack([(term * weight).sum() for term in (both(q, s), q, (q > 0) & (s > 0), q > 0)])

    sides = (sentences.qualifier if sentences.qualifier.size else jnp.full_like(sentences.summariser, NO_LABEL),)
    agreeing, qualified, covered, touched = jax.lax.map(sums, (*sides, sentences.summariser), batch_size=64).T
    covering = covered / touched
    expected = (total(degrees > 0) / weight.sum())[sentences.summariser].prod(axis=1)
    labels = jnp.concatenate([sentences.qualifier, sentences.summariser], axis=1)
    mean_width = jnp.append(widths, 1)[labels].prod(axis=1) ** (1 / (labels != NO_LABEL).sum(axis=1))
    truth = trapezoid(jnp.minimum(agreeing / qualified, 1), quantifiers[sentences.quantifier])
    return SummaryMeasures(truth, 1 - mean_width, covering, jnp.abs(expected - covering))
