"""The quality of sentences "Q R trends are S", a population at a time."""

from collections.abc import Callable
from functools import partial, reduce
from types import ModuleType
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int

from evomine_kernels.platform import by_platform

TNorm = Literal["min", "product", "lukasiewicz"]
NO_LABEL = -1

_T_NORMS: dict[str, Callable[[Array, Array], Array]] = {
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


def trapezoid(x: ArrayLike, corners: ArrayLike, *, xp: ModuleType = jnp) -> Any:
    """Membership that rises from a to b and falls from c to d, with (a, b, c, d) on the last axis of `corners`.

    Infinite corners make a shoulder. Pass NumPy as `xp` to stay on the host.
    """
    x, a, b, c, d = xp.broadcast_arrays(x, *xp.moveaxis(xp.asarray(corners), -1, 0))

    def ramp(x: Array, foot: Array, top: Array) -> Array:
        between = (foot < x) & (x < top) & xp.isfinite(foot)
        start, end = xp.where(between, foot, 0), xp.where(between, top, 1)
        return xp.where(between, (x - start) / (end - start), (x > foot) | (x >= top))

    return xp.where(xp.isnan(x), xp.nan, xp.minimum(ramp(x, a, b), ramp(-x, -d, -c)))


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

    def total(term: Callable[..., Array], *sides: Array) -> Array:
        """Σ weight × term(each side's membership) for each sentence. A pass for each sum is what XLA fuses best."""

        def one(labels: tuple[Array, ...]) -> Array:
            joined = (
                reduce(both, (degrees[label] for label in side)) if len(side) else degrees[NO_LABEL] for side in labels
            )
            return jnp.dot(term(*joined).astype(weight.dtype), weight, precision=lax.Precision.HIGHEST)

        def in_batches(floats: int) -> Array:
            return lax.map(one, sides, batch_size=int(np.clip(floats // len(weight), 1, len(sides[0]))))

        return by_platform(cpu=partial(in_batches, 2**15), accelerator=partial(in_batches, 2**26))

    def qualifier_total(term: Callable[[Array], Array]) -> Array:
        if sentences.qualifier.shape[1] != 1:
            return total(term, sentences.qualifier)
        return total(term, jnp.arange(len(degrees))[:, None])[sentences.qualifier[:, 0]]

    agreeing = total(both, sentences.qualifier, sentences.summariser)
    covered = total(lambda q, s: jnp.minimum(q, s) > 0, sentences.qualifier, sentences.summariser)
    qualified, touched = qualifier_total(lambda q: q), qualifier_total(lambda q: q > 0)
    covering = jnp.minimum(covered / touched, 1)
    expected = (((degrees > 0) * weight[None, :]).sum(axis=1) / weight.sum())[sentences.summariser].prod(axis=1)
    labels = jnp.concatenate([sentences.qualifier, sentences.summariser], axis=1)
    mean_width = jnp.append(widths, 1)[labels].prod(axis=1) ** (1 / (labels != NO_LABEL).sum(axis=1))
    truth = trapezoid(jnp.minimum(agreeing / qualified, 1), quantifiers[sentences.quantifier])
    return SummaryMeasures(truth, 1 - mean_width, covering, jnp.abs(expected - covering))
