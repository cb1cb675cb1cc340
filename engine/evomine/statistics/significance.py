"""Normal deviates for dependent samples, a block at a time. Neighbouring samples are never taken as independent."""

from statistics import NormalDist

import numpy as np
from jaxtyping import Bool, Float, Float64, Int

from evomine_kernels.arrays import AnyArray, masked_mean, namespace


def critical_z(level: float, tests: np.ndarray | int) -> Float64[np.ndarray, "..."]:
    """Bonferroni's bound: the z that so many tests exceed by chance with a probability of `level` in all."""
    distinct, places = np.unique(np.maximum(tests, 1), return_inverse=True)
    return -np.array(list(map(NormalDist().inv_cdf, level / distinct)))[places].reshape(np.shape(tests))


def self_scaled(terms: Float[AnyArray, "*tests terms"], floor: AnyArray = 1e-6) -> Float[AnyArray, "*tests"]:
    """A sum over the root of its own squares, so that n terms give at most √n. `floor` is what rounding may leave."""
    xp = namespace(terms)
    return terms.sum(axis=-1) / xp.maximum(xp.sqrt((terms * terms).sum(axis=-1)), floor)


def contrast_z(
    whole: AnyArray, inside: AnyArray, held: AnyArray, agreed: AnyArray
) -> tuple[Float[AnyArray, "*tests"], Int[AnyArray, "*tests"]]:
    """How steadily s is higher inside q than in the rest of the same stretch, and how many stretches tell.

    The arguments are the sums of 1, q, s and q × s over each stretch, on the last axis. A stretch is one observation.
    """
    xp = namespace(agreed)
    telling = (inside > 1e-5 * whole) & (inside < (1 - 1e-5) * whole)
    contrasts = xp.where(telling, agreed - inside * held / whole, 0)
    return self_scaled(contrasts, 1e-4 * whole.max(axis=-1)), telling.sum(axis=-1)


def shift_z(
    x: Float[AnyArray, "*tests rows"], y: Float[AnyArray, "*tests rows"], real: Bool[AnyArray, "*tests rows"]
) -> Float[AnyArray, "*tests"]:
    """The product of two sequences, once centred, against its spread over all shifts of one of them."""
    xp = namespace(x)
    x = xp.where(real, x - masked_mean(x, real), 0)
    y = xp.where(real, y - masked_mean(y, real), 0)
    # With room for every shift, the answer does not depend on the padding.
    size = _fast_size(2 * x.shape[-1])
    spectra = [xp.fft.rfft(side, size) for side in (x, y)]
    x_power, y_power = (spectrum.real**2 + spectrum.imag**2 for spectrum in spectra)
    power = x_power * y_power
    squares = (2 * power.sum(axis=-1) - power[..., 0] - power[..., -1]) / size  # by Parseval's theorem
    products = x * y
    count = xp.maximum(real.sum(axis=-1), 1).astype(x.dtype)
    by_shifts = products.sum(axis=-1) / xp.maximum(xp.sqrt(squares / count), 1e-12)
    # A lone coincidence of two rare events beats every shift, and proves nothing.
    by_terms = self_scaled(products)
    return xp.where(xp.abs(by_shifts) < xp.abs(by_terms), by_shifts, by_terms)


def drift_z(values: Float64[AnyArray, "series rows"], size: Int[AnyArray, "series 1"]) -> Float64[AnyArray, "series 1"]:
    """How much more often, or how much further, a standardised series steps up than down."""
    xp = namespace(values)
    real = xp.arange(1, values.shape[1]) < size
    moves = xp.diff(values, axis=1)
    moves = xp.where(real & (xp.abs(moves) > 1e-9), moves, 0)
    count = xp.maximum(size - 1, 2)
    mean = masked_mean(moves, real)
    variance = masked_mean((moves - mean) ** 2, real) * count / (count - 1)
    t = mean / xp.maximum(xp.sqrt(variance), 1e-9) * xp.sqrt(count)
    # Student's t, as the normal deviate that is about as rare.
    by_size = xp.sign(t) * xp.sqrt((count - 1.5) * xp.log1p(t**2 / (count - 1)))
    by_count = self_scaled(xp.sign(moves))[:, None]
    return xp.where(size > 2, xp.where(xp.abs(by_count) >= xp.abs(by_size), by_count, by_size), 0)


def _fast_size(least: int) -> int:
    """An even length with only small factors."""
    power = max(1 << (least - 1).bit_length(), 32)
    return min(size for size in (power * 9 // 16, power * 5 // 8, power * 3 // 4, power) if size >= least)
