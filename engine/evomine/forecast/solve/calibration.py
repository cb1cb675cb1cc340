"""Learns from a series' own past forecasts how to blend the parts, and how far from the blend outcomes fall."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.forecast.settings import Tuning
from evomine_kernels.arrays import AnyArray, in_order, masked_mean, matmul, namespace, quantiles, take

Errors = Float64[AnyArray, "series steps origins"]

_TINY = 1e-9  # an error, in standard deviations, that is only rounding
_ACTIVE_SET_ROUNDS = 3


class Record(NamedTuple):
    """Which outcomes are known, of forecasts from the present and from ever earlier origins."""

    known: Bool[AnyArray, "series steps origins"]
    independent: Float64[AnyArray, "series steps"]  # how many that is worth, since overlapping forecasts err alike

    @staticmethod
    def of(origins: Int[AnyArray, "series origins"], known: Bool[AnyArray, "series steps origins"]) -> "Record":
        xp = namespace(origins)
        spacing = -xp.diff(origins, axis=1, prepend=origins[:, :1])
        steps = np.arange(1, known.shape[1] + 1)[:, None]
        return Record(known, (xp.minimum(spacing[:, None] / steps, 1) * known).sum(axis=-1))


def past_origins(size: Int[AnyArray, "series 1"]) -> tuple[Int[AnyArray, "series origins"], AnyArray]:
    """The latest first, and ever further apart; and which of them a short history has."""
    xp = namespace(size)
    count = Tuning.origins
    number = np.arange(1, count + 1)
    reach = size - 1 - xp.maximum((size * Tuning.untested_share).astype(size.dtype), 1)
    back = number + xp.maximum(reach - count, 0) * number**2 // count**2
    return xp.maximum(size - 1 - back, 0), back <= reach


def blend_weights(errors: Float64[AnyArray, "series steps origins parts"], record: Record) -> AnyArray:
    """For each step, the shares of the parts that would have given the least absolute error.

    They are found by reweighted least squares, as in Bates and Granger's combination of forecasts, with none below 0.
    A ridge draws them towards shares in inverse proportion to each part's squared error, more so on a short record.
    """
    xp = namespace(errors)
    origins, parts = errors.shape[2:]
    errors = xp.where(record.known[..., None], errors, 0)
    recency = _recency(origins)
    ridge = (Tuning.prior_forecasts / (record.independent + 1))[..., None]
    misses = xp.abs(errors).mean(axis=-1)
    weights = xp.zeros_like(errors[:, :, 0])
    for _ in range(Tuning.reweightings):
        usual = masked_mean(misses, record.known) + _TINY
        importance = recency / (xp.maximum(misses, Tuning.least_error * usual) * usual)
        products = _near_each_step(matmul((errors * importance[..., None]).swapaxes(2, 3), errors))
        squares = xp.diagonal(products, axis1=2, axis2=3)
        floor = _TINY * (squares.max(axis=-1, keepdims=True) + 1)
        weights = least_variance_shares(products + (ridge * squares + floor)[..., None] * np.eye(parts))
        misses = xp.abs(matmul(errors, weights[..., None])[..., 0])
    return _beyond_the_record(weights, record)[0]


def range_about(errors: Errors, widths: Errors, record: Record, coverage: float) -> Float64[AnyArray, "series 2 steps"]:
    """How far below and above the present's forecast its range reaches.

    This is conformal prediction: each past error is measured in its own forecast's width and its step's usual error,
    so that all steps share their quantiles.

    Args:
        errors: Each outcome, less its forecast.
        widths: From `relative_widths`.
        record: Which errors are known.
        coverage: The share of outcomes that the range should hold.
    """
    xp = namespace(errors)
    height, horizon, origins = errors.shape
    errors = xp.where(record.known, errors, 0) / widths
    usual = usual_errors(errors, record.known)
    scores = (errors / xp.maximum(usual, _TINY)[..., None]).reshape(height, -1)
    known = record.known.reshape(height, -1)
    count = known.sum(axis=1, keepdims=True)
    even = quantiles(in_order(xp.abs(scores), known), count, [coverage]) * np.array([-1, 1])
    skewed = quantiles(in_order(scores, known), count, [(1 - coverage) / 2, (1 + coverage) / 2])
    evidence = record.independent[:, horizon // 2, None]
    reach = even + (skewed - even) * evidence / (evidence + Tuning.skew_doubt)
    reach = xp.clip(reach, np.array([-np.inf, 0]), np.array([0, np.inf]))

    # A series may have grown calmer or wilder, so its latest errors count most.
    recency = (record.known * _recency(origins)).reshape(height, -1)
    lately = xp.vecdot(xp.abs(scores), recency)[:, None] / (recency.sum(axis=1, keepdims=True) + _TINY)
    reach = reach * lately / (masked_mean(xp.abs(scores), known) + _TINY)

    # Past the last step that has errors, they grow as a random walk's do.
    usual, tested = _beyond_the_record(usual[..., None], record)
    usual = usual[..., 0] * xp.sqrt(np.arange(1, horizon + 1) / tested)
    # A short record understates the errors to come, as a small sample does under Student's t.
    width = usual * widths[..., 0] * (1 + 1 / (record.independent + 2))
    # With no record at all, the series' own standard deviation has to do.
    return xp.where(count[..., None] > 0, reach[..., None] * width[:, None], np.array([[-1.0], [1.0]]))


def usual_errors(errors: Errors, known: Bool[AnyArray, "series steps origins"]) -> Float64[AnyArray, "series steps"]:
    """The mean absolute error at each step: a power of the step, times what nearby steps have beyond that power."""
    xp = namespace(errors)
    steps = np.arange(1, errors.shape[1] + 1)
    sums = xp.where(known, xp.abs(errors), 0).sum(axis=-1)
    counts = known.sum(axis=-1)
    # A line on log axes, to which each doubling of the step counts alike.
    shares = counts / steps
    shares = shares / (shares.sum(axis=1, keepdims=True) + _TINY)
    centred = np.log(steps) - (shares * np.log(steps)).sum(axis=1, keepdims=True)
    logs = xp.log(sums / xp.maximum(counts, 1) + _TINY)
    logs = logs - logs[:, :1]
    power = xp.vecdot(shares * centred, logs) / (xp.vecdot(shares * centred, centred) + _TINY)
    growth = steps ** xp.clip(power, 0, 1)[:, None]
    return growth * _near_each_step(sums / growth) / xp.maximum(_near_each_step(counts), 1)


def relative_widths(
    scatter: Errors,
    cases: Int[AnyArray, "series origins"],
    roughness: Float64[AnyArray, "series origins"],
    exists: AnyArray,
) -> Errors:
    """How uncertain each forecast is beside the series' others, by its cases' scatter and by the latest changes."""
    xp = namespace(scatter)
    freedom = xp.where(exists, xp.maximum(cases - 1, 0), 0)
    share = (Tuning.scatter_share * freedom / (freedom + Tuning.scatter_doubt))[:, None]
    usual = xp.vecdot(scatter, share) / (share.sum(axis=-1) + _TINY)
    by_scatter = share * ((scatter + _TINY) / (usual[..., None] + _TINY) - 1)
    by_roughness = Tuning.roughness_share * ((roughness + _TINY) / (masked_mean(roughness, exists) + _TINY) - 1)
    # The mean of few cases errs too, and early origins have the fewest.
    return (1 + by_scatter + by_roughness[:, None]) * xp.sqrt(1 + 1 / (freedom + 1))[:, None]


def _recency(origins: int) -> Float64[np.ndarray, " origins"]:
    return np.exp(-Tuning.forgetting * np.arange(origins) / origins)


def least_variance_shares(products: Float64[AnyArray, "series steps parts parts"]) -> AnyArray:
    """Shares that add up to 1. A part whose share is negative is dropped, and the others are solved for again."""
    xp = namespace(products)
    active = xp.ones(products.shape[:-1], bool)
    shares = xp.zeros(active.shape)
    for _ in range(_ACTIVE_SET_ROUNDS):
        system = xp.where(active[..., None] & active[..., None, :], products, np.eye(active.shape[-1]))
        shares = xp.linalg.solve(system, active[..., None].astype(products.dtype))[..., 0]
        active = shares > 0
    shares = xp.maximum(shares, 0)
    return shares / shares.sum(axis=-1, keepdims=True)


def _near_each_step(values: AnyArray) -> AnyArray:
    """Sums over the nearby steps, which are on the second axis."""
    xp = namespace(values)
    steps = np.arange(1, values.shape[1] + 1)
    first = np.maximum(np.ceil(steps / Tuning.nearby_steps).astype(int) - 2, 0)
    end = np.minimum((steps * Tuning.nearby_steps).astype(int) + 1, len(steps))
    sums = xp.concatenate([xp.zeros_like(values[:, :1]), values.cumsum(axis=1)], axis=1)
    return sums[:, end] - sums[:, first]


def _beyond_the_record(values: Float64[AnyArray, "series steps items"], record: Record) -> tuple[AnyArray, AnyArray]:
    """Steps that no past forecast has tested take the values of the last that one has. Also the step that each took."""
    xp = namespace(values)
    last = xp.maximum(record.known.any(axis=-1).sum(axis=1, keepdims=True), 1)
    tested = xp.minimum(np.arange(1, values.shape[1] + 1), last)
    return take(values.swapaxes(1, 2), tested - 1).swapaxes(1, 2), tested
