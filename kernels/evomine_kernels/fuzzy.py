"""The quality of sentences "Q R trends are S", a population at a time."""

from collections.abc import Callable
from functools import cache, partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from evomine_kernels.arrays import AnyArray, in_tiles, matmul, namespace, take

T_NORMS = ("min", "product", "lukasiewicz")
NO_LABEL = -1
# How many memberships are worked on at once: what stays in a CPU's cache, and what keeps a GPU busy.
_CPU_FLOATS = 2**15
_ACCELERATOR_FLOATS = 2**26
_HOST_ROWS = 2**13


class Sentences(NamedTuple):
    """Indices of a quantifier and of the labels joined by "and" on each side, padded with -1."""

    quantifier: Int[AnyArray, "*series sentences"]
    qualifier: Int[AnyArray, "*series sentences qualifier_labels"]
    summariser: Int[AnyArray, "*series sentences summariser_labels"]


class SummaryMeasures(NamedTuple):
    truth: Float[AnyArray, "*series sentences"]
    imprecision: Float[AnyArray, "*series sentences"]
    covering: Float[AnyArray, "*series sentences"]
    appropriateness: Float[AnyArray, "*series sentences"]


class SummarySums(NamedTuple):
    """Weighted sums over the trends, with q and s their memberships in each side."""

    agreeing: Float[AnyArray, "series sentences"]  # q ∧ s
    qualified: Float[AnyArray, "series sentences"]  # q
    covered: Float[AnyArray, "series sentences"]  # q > 0 and s > 0
    touched: Float[AnyArray, "series sentences"]  # q > 0


def summary_measures(
    sentences: Sentences,
    memberships: Float[AnyArray, "*series labels trends"],
    widths: Float[AnyArray, "*series labels"],
    quantifiers: Float[AnyArray, "quantifiers 4"],
    *,
    weights: Float[AnyArray, "*series trends"] | None = None,
    t_norm: str = "min",
    xp: ModuleType | None = None,
) -> SummaryMeasures:
    """Truth, imprecision, covering and appropriateness. All but imprecision are NaN if no trend meets the qualifier.

    Args:
        sentences: The sentences, as indices.
        memberships: Each trend's membership in each label. With a first axis of series, which all other arguments but
            `quantifiers` then have too, a block of series is scored.
        widths: Each label's support, as a share of its attribute's range.
        quantifiers: The corners of each quantifier's trapezoid.
        weights: Each trend's part in every sum: 0 for padding, or its duration. By default 1.
        t_norm: The "and": "min", "product" or "lukasiewicz".
        xp: NumPy, to run on the host with no compilation. By default JAX.
    """
    measure = _measures if xp is np else _compiled_measures()
    return measure(sentences, memberships, widths, quantifiers, weights, t_norm)


def trapezoid(x: Any, corners: Any, *, xp: ModuleType | None = None) -> AnyArray:
    """Membership that rises from a to b and falls from c to d. Infinite corners make a shoulder.

    Args:
        x: The values.
        corners: (a, b, c, d) on the last axis. The other axes broadcast with `x`.
        xp: NumPy, to stay on the host. By default JAX.
    """
    if xp is None:
        import jax.numpy as jnp

        xp = jnp
    points = xp.asarray(x) * 1.0
    shape = xp.asarray(corners) * 1.0
    rank = max(points.ndim, shape.ndim - 1)
    points = points[(None,) * (rank - points.ndim)]
    shape = shape[(None,) * (rank + 1 - shape.ndim)]
    a, b, c, d = (shape[..., corner] for corner in range(4))
    limits = xp.finfo(points.dtype)
    points = points.clip(limits.min, limits.max)
    upright = xp.finfo(shape.dtype).tiny
    with np.errstate(over="ignore", invalid="ignore"):
        short = (b - points) / xp.where(a < b, b - a, upright)
        beyond = (points - c) / xp.where(c < d, d - c, upright)
    return 1 - xp.maximum(short, beyond).clip(0, 1)


def conjunction(a: AnyArray, b: AnyArray, t_norm: str) -> AnyArray:
    xp = namespace(a)
    if t_norm == "min":
        return xp.minimum(a, b)
    if t_norm == "product":
        return a * b
    if t_norm == "lukasiewicz":  # written so that a membership of 1 leaves the other exactly as it is
        return xp.maximum(xp.minimum(a, b) - (1 - xp.maximum(a, b)), 0)
    raise ValueError(f"t_norm must be one of {', '.join(T_NORMS)}, got {t_norm!r}")


def with_no_label(memberships: Float[AnyArray, "series labels rows"]) -> Float[AnyArray, "series labels+1 rows"]:
    """With a last label that every row has in full, which is the one that NO_LABEL finds."""
    xp = namespace(memberships)
    return xp.concatenate([memberships, xp.ones_like(memberships[:, :1])], axis=1)


def joined(
    degrees: Float[AnyArray, "series labels+1 rows"], side: Int[AnyArray, "series sentences side"], t_norm: str
) -> Float[AnyArray, "series sentences rows"]:
    """Each row's membership in one side of each sentence."""
    series = np.arange(degrees.shape[0])[:, None]
    together = degrees[series, side[..., 0]]
    for place in range(1, side.shape[-1]):
        together = conjunction(together, degrees[series, side[..., place]], t_norm)
    return together


def grid_sums(
    qualifiers: Int[np.ndarray, "qualifiers side"],
    summarisers: Int[np.ndarray, "summarisers side"],
    degrees: Float[AnyArray, "series labels+1 rows"],
    weights: Float[AnyArray, "series rows"],
    t_norm: str,
    *,
    crisp: bool = False,
    covered: bool = False,
) -> Float[AnyArray, "series qualifiers summarisers"]:
    """Σ weight × (q ∧ s) for every qualifier with every summariser, which joins each side only once.

    If the qualifiers are `crisp`, every t-norm is a product, and so the sums are one matrix product. With `covered`,
    any membership above 0 counts as 1.
    """
    xp = namespace(degrees)

    def sums_of(degrees: AnyArray, weights: AnyArray) -> AnyArray:
        q = joined(degrees, qualifiers[None], t_norm)
        s = joined(degrees, summarisers[None], t_norm)
        if covered:
            q = (q > 0).astype(q.dtype)
            s = (s > 0).astype(s.dtype)
        if crisp or covered or t_norm == "product":
            return matmul(q * weights[:, None], s.swapaxes(1, 2))
        if xp is not np:
            return (conjunction(q[:, :, None], s[:, None], t_norm) * weights[:, None, None]).sum(axis=-1)
        sums = np.empty((*q.shape[:2], s.shape[1], 1), q.dtype)
        for number in range(q.shape[1]):
            np.matmul(conjunction(q[:, number, None], s, t_norm), weights[..., None], out=sums[:, number])
        return sums[..., 0]

    rows = degrees.shape[-1]
    step = min(rows, _HOST_ROWS) if xp is np else rows
    floats = step * max(len(qualifiers), len(summarisers))
    stretches = (slice(first, first + step) for first in range(0, rows, step))
    return sum(in_tiles(sums_of, floats, degrees[..., own], weights[:, own]) for own in stretches)


def measures_from_sums(
    sums: SummarySums,
    sentences: Sentences,
    degrees: Float[AnyArray, "series labels+1 rows"],
    widths: Float[AnyArray, "series labels"],
    quantifiers: Float[AnyArray, "quantifiers 4"],
    weights: Float[AnyArray, "series rows"],
) -> SummaryMeasures:
    xp = namespace(degrees)
    prevalence = _weighted_sum(degrees > 0, weights) / weights.sum(axis=1, keepdims=True)
    widths = xp.concatenate([widths, xp.ones_like(widths[:, :1])], axis=1)

    def product(table: AnyArray, labels: AnyArray) -> AnyArray:
        flat = (labels % table.shape[1]).reshape(labels.shape[0], -1)
        return take(table, flat).reshape(-1, *labels.shape[1:]).prod(axis=-1)

    labels = xp.concatenate([sentences.qualifier, sentences.summariser], axis=-1)
    mean_width = product(widths, labels) ** (1 / (labels != NO_LABEL).sum(axis=-1).astype(widths.dtype))
    share = xp.minimum(sums.agreeing / sums.qualified, 1)
    truth = trapezoid(share, xp.asarray(quantifiers)[sentences.quantifier], xp=xp)
    covering = xp.minimum(sums.covered / sums.touched, 1)
    return SummaryMeasures(
        truth, 1 - mean_width, covering, xp.abs(product(prevalence, sentences.summariser) - covering)
    )


@cache
def _compiled_measures() -> Callable[..., SummaryMeasures]:
    import jax

    return jax.jit(_measures, static_argnames="t_norm")


def _measures(
    sentences: Sentences, memberships: AnyArray, widths: AnyArray, quantifiers: AnyArray, weights: Any, t_norm: str
) -> SummaryMeasures:
    xp = namespace(memberships)
    weights = xp.ones_like(memberships[..., 0, :]) if weights is None else weights.astype(memberships.dtype)
    if memberships.ndim == 2:
        block = Sentences(*(part[None] for part in sentences))
        measures = _measures(block, memberships[None], widths[None], quantifiers, weights[None], t_norm)
        return SummaryMeasures(*(measure[0] for measure in measures))
    if not sentences.qualifier.shape[-1]:
        sentences = sentences._replace(qualifier=xp.full_like(sentences.summariser[..., :1], NO_LABEL))
    degrees = with_no_label(memberships)
    with np.errstate(invalid="ignore"):
        sums = _listed_sums(sentences.qualifier, sentences.summariser, degrees, weights, t_norm)
        return measures_from_sums(sums, sentences, degrees, widths, quantifiers, weights)


def _listed_sums(
    qualifier: AnyArray, summariser: AnyArray, degrees: AnyArray, weights: AnyArray, t_norm: str
) -> SummarySums:
    xp = namespace(degrees)
    of_both = (partial(conjunction, t_norm=t_norm), lambda q, s: xp.minimum(q, s) > 0)
    of_qualifier = (lambda q: q, lambda q: q > 0)

    def on_host(degrees: np.ndarray, weights: np.ndarray, *sides: np.ndarray) -> np.ndarray:
        q, s = (joined(degrees, side, t_norm) for side in sides)
        terms = (of_both[0](q, s), of_qualifier[0](q), of_both[1](q, s), of_qualifier[1](q))
        return np.stack([_weighted_sum(term, weights) for term in terms], axis=1)

    if xp is np:
        floats = qualifier.shape[1] * degrees.shape[2]
        return SummarySums(*in_tiles(on_host, floats, degrees, weights, qualifier, summariser).swapaxes(0, 1))

    def total(term: Callable[..., AnyArray], *sides: AnyArray) -> AnyArray:
        """A pass for each sum is what XLA fuses best."""
        if len(sides) == 1 and qualifier.shape[-1] == 1:
            return take(_weighted_sum(term(degrees), weights), qualifier[..., 0] % degrees.shape[1])

        def of(sides: tuple[AnyArray, ...]) -> AnyArray:
            return _weighted_sum(term(*(joined(degrees, side, t_norm) for side in sides)), weights)

        return _in_batches(of, sides, degrees.shape[0] * degrees.shape[2])

    agreeing, covered = (total(term, qualifier, summariser) for term in of_both)
    qualified, touched = (total(term, qualifier) for term in of_qualifier)
    return SummarySums(agreeing, qualified, covered, touched)


def _weighted_sum(terms: AnyArray, weights: Float[AnyArray, "series rows"]) -> AnyArray:
    return matmul(terms.astype(weights.dtype, copy=False), weights[..., None])[..., 0]


def _in_batches(function: Callable[[tuple], AnyArray], sides: tuple, floats_each: int) -> AnyArray:
    """`function` of a few sentences at a time."""
    count = sides[0].shape[1]
    from jax import lax

    from evomine_kernels.platform import by_platform

    def mapped(floats: int) -> AnyArray:
        most = int(np.clip(floats // floats_each, 1, count))
        # A remainder would be compiled as a second copy.
        step = next((size for size in range(most, most // 2, -1) if count % size == 0), most)
        first = tuple(side.swapaxes(0, 1)[:, :, None] for side in sides)
        return lax.map(function, first, batch_size=step)[..., 0].T

    return by_platform(cpu=partial(mapped, _CPU_FLOATS), accelerator=partial(mapped, _ACCELERATOR_FLOATS))
