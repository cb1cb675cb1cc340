"""The cycles of a block of series. It runs on NumPy or JAX, and needs float64.

A steady cycle keeps its phase, so it is a comb of lines in the spectrum. The spectrum proposes a period, and folding
the series at that period tests it: each harmonic of the fold against what the fold leaves at nearby frequencies, so
that noise of any colour is its own yardstick. A second round does the same on what the first leaves.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from evomine.base.buckets import bucket
from evomine_kernels.arrays import (
    AnyArray,
    in_order,
    is_needless,
    masked_mean,
    matmul,
    namespace,
    quantiles,
    running_max,
    take,
)
from evomine_kernels.frames import running_sums

Values = Float[AnyArray, "series channels samples"]
Flags = Bool[AnyArray, "series samples"]
Sizes = Int[AnyArray, "series 1"]
Column = Float[AnyArray, "series 1"]

SHORTEST_PERIOD = 4  # samples
LEAST_REPEATS = 4  # Fewer cycles leave too little beside a line to judge it by.

# Evidence is in nats: noise gives a harmonic more than x with a probability of exp(-x).
_HARMONICS = np.arange(1, 49)  # enough to tell a narrow pulse from noise; the fold itself keeps them all
_HARMONIC_COST = 2.5  # nats. Above the 2 that every harmonic gets when two lone spikes happen to line up.
_LEAST_EVIDENCE = 7.5  # nats, beyond the log of the cycles. `scripts/period_accuracy.py` finds under 1% false.
_NEIGHBOURS = 16  # Fourier frequencies on each side that give the noise beside a line
_NOISE_FLOOR = 0.05  # of the noise's variance. Fainter bands are echoes, such as interpolation leaves, of louder ones.
_ROUNDING = 1e-8  # a variance that float32 cannot tell from none, at unit spread
_TICKS = 2.0**26  # to a unit, where sums are kept in integers: finer than float32, and far from overflow
_PHASE_BINS = 2048  # Rounding to fewer leaks a smooth series' power into the last harmonics.
_PART_BINS = 128  # enough for the strong harmonics, which tell the phase
_PARTS = 8  # of a series, whose phases are compared
_MOST_WANDER = 0.2  # squared radians: a fourteenth of a cycle, at which a fold loses a fifth of its variance
_HARMLESS_SLIP = 0.1  # waves of the typical harmonic, over a whole series. It costs a fold 3% of its variance.
_NEARLY = 0.9  # A shorter period with this share of a longer one's evidence is the same cycle.
_LEAST_NESTING = 5  # A cycle that fits fewer times into another is a harmonic of it. A day fits five into a work week.
_LEAST_NESTED = 0.55  # of the power at its scale, for a cycle within a cycle. Five working days in seven give 0.8.
_LEAST_SECOND_SHARE = 0.04  # of the variance. Below it lie the aliases of the first cycle's sharp edges.
_WILD = 3  # Beyond this many times the range of the middle 96% of values, from its edge, a value is wild.
_SMOOTHINGS = 2.0 ** np.arange(-9, -2)  # in cycles: how far on each side a fold may be averaged

# Of `loose_period`. Lags and windows are in samples of each octave.
_LAGS = np.arange(7, 34)
_DRIFT_WINDOW = 65  # twice the longest lag
_STRONG = 0.3  # of at most 2. Heartbeats and sunspots are above it, and shapes at random spacings below.
_FIRST_PEAK = 0.6  # of the best strength, at which a shorter lag is preferred, since its multiples peak too
_OWN_SCALE = 20  # A strong lag this many times below the best, as a day is below a year, is no mere harmonic.


class Periods(NamedTuple):
    """Up to two cycles of each series, the shorter first."""

    steady: Float[AnyArray, "series 2"]  # in samples; 0 for none
    share: Float[AnyArray, "series 2"]  # of the variance that is left without slower drift


def find_periods(values: Values, size: Sizes, known: Flags | None = None) -> Periods:
    """The fundamental periods of cycles that keep their phase, from 4 samples to a quarter of the series.

    Args:
        values: Evenly sampled, and of about unit spread. A cycle in any one channel counts.
        size: How many samples each series has. The rest is padding.
        known: False at missing samples.
    """
    xp = namespace(values)
    values, real = _filled(values, size, known)
    values = _tamed(_without_line(_tamed(values, real), real), real)

    first = _proposed(values, size)
    first_test = _tested(values, size, real, first)
    # Even a cycle that failed is taken out of the search, or it would be proposed again.
    rest = values - first_test.cycle
    second = _proposed(rest, size)
    second_test = _tested(xp.where(first_test.passed[..., None], rest, values), size, real, second)

    first = xp.where(first_test.passed, first, 0)
    first_share = first_test.explained / first_test.variance
    second_variance = xp.where(first > 0, _variance(_swings(values, size, second), real), second_test.variance)
    second_share = second_test.explained / second_variance
    # A cycle whose strength varies leaves power beside its own lines.
    is_echo = _fits(second, first, size) & (first > 0)
    adds = second_test.passed & ~is_echo & ((first == 0) | (second_share >= _LEAST_SECOND_SHARE))
    times = xp.round(second / xp.maximum(first, 1))
    is_multiple = adds & (first > 0) & _fits(first, second, times * size)
    second = xp.where(is_multiple, times * first, xp.where(adds, second, 0))
    replaces = is_multiple & (times < _LEAST_NESTING)
    second_share = xp.where(replaces, xp.minimum(first_share + second_share, 1), second_share)
    first = xp.where(replaces, 0, first)

    periods = xp.concatenate([first, second], axis=1)
    shares = xp.where(periods > 0, xp.concatenate([first_share, second_share], axis=1), 0)
    order = xp.argsort(xp.where(periods > 0, periods, np.inf), axis=1)
    return Periods(take(periods, order), take(shares, order))


def cycle_of(values: Values, size: Sizes, period: Column, known: Flags | None = None) -> Values:
    """The cycle's part of each sample, missing ones included. It has a mean of 0, and is 0 in the padding.

    The series is folded without its drift, and the fold is smoothed as far as cross-validation advises.

    Args:
        values: Evenly sampled, and of about unit spread.
        size: How many samples each series has.
        period: In samples, from 2 to half the series. Where it is 0, so is the cycle.
        known: False at missing samples.
    """
    xp = namespace(values)
    filled, real = _filled(values, size, known)
    length = xp.maximum(period, 2).astype(xp.float64)
    bins = _bin_count(length, size)
    places = _nearest_bins(_turns(values, length), bins)
    cycle = xp.zeros_like(filled)
    # The second pass sees the drift and the wild values without the cycle in the way.
    for is_first in (True, False):
        rest = _filled(filled - cycle, size, known)[0]
        rest = _swings(_without_line(_tamed(rest, real), real), size, length)
        swings = cycle + (rest if is_first else _tamed(rest, real))
        cycle = take(_smoothed_fold(swings, real, places, bins), places)
    inside = (xp.arange(values.shape[-1]) < size)[:, None]
    return xp.where(inside & (period > 0)[..., None], cycle - masked_mean(cycle, inside), 0).astype(values.dtype)


def loose_period(values: Values, size: Sizes, known: Flags | None = None, longest: Column | None = None) -> Column:
    """The usual spacing, in samples, of a series that clearly repeats, even if its phase wanders. Otherwise 0.

    Each octave is judged without the slower drift, by the autocorrelation of the values plus that of their activity.
    Activity finds events, such as heartbeats, whose shapes vary; and the sum peaks at no half period.

    Args:
        values: Evenly sampled. The channel that repeats most clearly decides.
        size: How many samples each series has.
        known: False at missing samples.
        longest: The greatest spacing that counts.
    """
    xp = namespace(values)
    height, channels, width = values.shape
    if width < LEAST_REPEATS * _LAGS[0]:
        return xp.zeros((height, 1))
    values = _filled(values, size, known)[0].reshape(height * channels, 1, width)
    size = xp.repeat(size, channels, axis=0)
    values = _clipped(values, size, 0.001)
    lags: list[np.ndarray] = []
    strengths = []
    while values.shape[-1] >= LEAST_REPEATS * _LAGS[0]:
        # Past the first octave, the shorter lags have been seen at twice the resolution.
        is_new = (_LAGS[-1] // 2 if lags else 0) <= _LAGS
        strengths.append(xp.where(is_new, _peak_strengths(values, size), 0))
        lags.append(_LAGS << len(lags))
        even = values.shape[-1] // 2 * 2
        values = (values[..., 0:even:2] + values[..., 1:even:2]) / 2
        size = size // 2
    lag = xp.asarray(np.concatenate(lags))
    strength = xp.concatenate(strengths, axis=1)
    if longest is not None:
        strength = xp.where(lag <= xp.repeat(longest, channels, axis=0), strength, 0)
    best = strength.max(axis=1, keepdims=True)
    best_lag = lag[strength.argmax(axis=1, keepdims=True)]
    counts = (strength >= _FIRST_PEAK * best) | ((strength >= _STRONG) & (_OWN_SCALE * lag <= best_lag))
    chosen = xp.where(best >= _STRONG, lag[counts.argmax(axis=1, keepdims=True)], 0.0).reshape(height, channels)
    return take(chosen, best.reshape(height, channels).argmax(axis=1, keepdims=True))


# Cleaning


def _filled(values: Values, size: Sizes, known: Flags | None) -> tuple[Values, Flags]:
    """In float32, with straight lines across missing samples and 0 in the padding; and which samples are real."""
    xp = namespace(values)
    width = values.shape[-1]
    position = xp.arange(width, dtype=xp.int32)
    inside = position < size
    real = inside if known is None else inside & known
    values = xp.where(real[:, None], values, 0).astype(xp.float32)
    if known is None or is_needless(inside & ~real):
        return values, real
    before = running_max(xp.where(real, position, -1))
    after = -running_max(xp.where(real, -position, -width)[:, ::-1])[:, ::-1]
    before = xp.where(before < 0, after, before)
    after = xp.where(after == width, before, after)
    way = ((position - before) / xp.maximum(after - before, 1)).astype(xp.float32)
    start = take(values, before)
    return xp.where(inside[:, None], start + way[:, None] * (take(values, after) - start), 0), real


def _tamed(values: Values, real: Flags) -> Values:
    """Clipped of wild values, and of extremes too few to be a cycle's."""
    xp = namespace(values)
    ordered = in_order(values, real[:, None])
    last = xp.maximum(real.sum(axis=1, keepdims=True) - 1, 0)
    few = xp.minimum(LEAST_REPEATS - 1, last // 4)
    tail = xp.maximum(last // 50, few)
    ranked = take(ordered, xp.concatenate([few, tail, last - tail, last - few], axis=1))
    lowest, low, high, highest = xp.split(xp.where(xp.isfinite(ranked), ranked, 0), 4, axis=-1)
    # Pulses on a flat line are not wild.
    reach = xp.where((high - low) ** 2 > _ROUNDING, _WILD * (high - low), np.inf)
    return xp.clip(values, xp.maximum(lowest, low - reach), xp.minimum(highest, high + reach))


def _without_line(values: Values, real: Flags) -> Values:
    xp = namespace(values)
    position = xp.arange(values.shape[-1], dtype=xp.float64)
    time = (position - masked_mean(position, real))[:, None]
    weights = xp.where(real[:, None], time, 0)
    slope = _dot(weights, values) / xp.maximum(_dot(weights, time), 1)
    return (values - masked_mean(values.astype(xp.float64), real[:, None]) - slope * time).astype(xp.float32)


def _swings(values: Values, size: Sizes, window: AnyArray) -> Values:
    """Less the mean of the nearest whole window, in which a cycle of that period cancels."""
    xp = namespace(values)
    whole = xp.clip(xp.round(window), 1, xp.maximum(size, 1)).astype(xp.int32)
    starts = xp.clip(xp.arange(values.shape[-1], dtype=xp.int32) - whole // 2, 0, xp.maximum(size - whole, 0))
    sums = running_sums(values)
    level = (take(sums, starts + whole) - take(sums, starts)) / whole[..., None]
    return values - level.astype(xp.float32)


def _dot(a: AnyArray, b: AnyArray) -> AnyArray:
    return (a * b).sum(axis=-1, keepdims=True)


def _variance(values: Values, real: Flags) -> Column:
    """About 0, summed over the channels."""
    return masked_mean(values * values, real[:, None]).sum(axis=1) + _ROUNDING


# Proposing a period


def _power(values: Values, size: Sizes, oversampling: int) -> tuple[Values, Sizes]:
    """The periodogram, and the length of its transform. That is each series' own, so that padding changes nothing."""
    xp = namespace(values)
    inside = xp.arange(values.shape[-1], dtype=xp.int32) < size
    points = oversampling << max(values.shape[-1] - 1, 1).bit_length()
    own = oversampling << xp.ceil(xp.log2(xp.maximum(size, 2) - 0.5)).astype(xp.int32)
    # Only when it is to be scaled does NumPy's transform stay in float32, which is twice as quick.
    spectrum = xp.fft.rfft(xp.where(inside[:, None], values, 0), points, norm="ortho")
    power = spectrum.real**2 + spectrum.imag**2
    if not is_needless(own < points):
        power = take(power, xp.arange(power.shape[-1]) * (points // own))
    return power * (points / xp.maximum(size, 1))[..., None].astype(xp.float32), own


def _background(power: Values, points: Sizes) -> Values:
    """The power that its neighbours lead one to expect at each frequency. Past the last, it is infinite."""
    xp = namespace(power)
    index = xp.arange(power.shape[-1], dtype=xp.int32)[None]
    last = points // 2
    reach = xp.clip(index // 2, _NEIGHBOURS // 2, 4 * _NEIGHBOURS)
    low = xp.maximum(index - reach, 1)
    high = xp.minimum(index + reach, last) + 1
    # A mean of logarithms is hardly raised by the lines themselves. It is short by Euler's constant.
    sums = running_sums(xp.log(power + _ROUNDING))
    mean = (take(sums, high) - take(sums, low)).astype(xp.float32) / xp.maximum(high - low, 1)[:, None].astype("f4")
    return xp.exp(xp.where((index <= last)[:, None], mean + np.euler_gamma, np.inf))


def _proposed(values: Values, size: Sizes) -> Column:
    """The period whose comb of harmonics stands out most."""
    xp = namespace(values)
    power, points = _power(values, size, oversampling=2)
    # The floor hides the faint aliases of a clean signal. It is set by the steps, which drift does not swell.
    steps = xp.diff(values, axis=-1, prepend=values[..., :1])
    floor = _NOISE_FLOOR * masked_mean(steps * steps, (xp.arange(values.shape[-1]) < size)[:, None])
    background = _background(power, points) + floor
    white = (power / background).max(axis=1)
    longest = xp.maximum(size / LEAST_REPEATS, SHORTEST_PERIOD)

    # The strongest line may be any harmonic. A long period is let in, so that no near miss stands in for it.
    candidates = [_strongest_line(white, points, size) * _HARMONICS[:24], _strongest_lag(white, points, longest)]
    periods = xp.concatenate(candidates, axis=1)
    scores = _comb_terms(_at_harmonics(white, points, periods), periods).cumsum(axis=-1).max(axis=-1)
    scores = xp.where((periods >= SHORTEST_PERIOD - 0.5) & (periods <= 2 * longest), scores, -np.inf)
    whole = take(periods, scores.argmax(axis=1, keepdims=True))

    lines = _at_harmonics(power, points, whole) - _HARMONIC_COST * _at_harmonics(background, points, whole)
    period = whole / _best_divisor(_at_harmonics(white, points, whole)[:, 0], lines.sum(axis=1)[:, 0], whole, longest)
    return xp.clip(_refined(white, points, size, period), SHORTEST_PERIOD, longest)


def _strongest_line(white: AnyArray, points: Sizes, size: Sizes) -> Column:
    """Its period. Of lines that are clear of the noise, the slower are favoured, as likelier to be fundamentals."""
    xp = namespace(white)
    index = xp.arange(white.shape[-1], dtype=xp.float32)
    chance = xp.log(xp.maximum(size, 1)).astype(xp.float32) + _HARMONIC_COST
    scores = xp.where(white > chance, (white - chance) / xp.sqrt(index + 1), white - chance)
    sought = (index >= (LEAST_REPEATS - 0.5) * points / xp.maximum(size, 1)) & (index <= points // 2)
    peak = xp.maximum(xp.where(sought, scores, -np.inf).argmax(axis=1, keepdims=True), 1)
    below, top, above = xp.split(xp.sqrt(take(white, peak + np.arange(-1, 2))), 3, axis=1)
    offset = (above - below) / xp.maximum(2 * (2 * top - below - above), _ROUNDING)
    return points / (peak + xp.where(peak < points // 2, xp.clip(offset, -0.5, 0.5), 0))


def _strongest_lag(white: AnyArray, points: Sizes, longest: Column) -> Column:
    """The peak of the whitened autocorrelation, which shows a narrow pulse though none of its lines stands out."""
    xp = namespace(white)
    total = 2 * (white.shape[-1] - 1)
    stride = total // points
    if not is_needless(stride > 1):
        index = xp.arange(white.shape[-1])
        white = xp.where(index % stride == 0, take(white, index // stride), 0)
    products = xp.fft.irfft(white.astype(xp.complex64), total)[:, : total // (2 * LEAST_REPEATS) + 1]
    lag = xp.arange(products.shape[-1])
    sought = (lag >= SHORTEST_PERIOD) & (lag <= longest)
    return xp.maximum(xp.where(sought, products, -np.inf).argmax(axis=1, keepdims=True), 1).astype(xp.float64)


def _at_harmonics(spectrum: AnyArray, points: Sizes, periods: AnyArray) -> Float[AnyArray, "*rows periods harmonics"]:
    """The spectrum at the frequency nearest each harmonic, or 0 past the last."""
    xp = namespace(spectrum)
    places = ((points / periods)[..., None] * _HARMONICS + 0.5).astype(xp.int32).reshape(len(periods), -1)
    exists = (places <= points // 2).reshape(len(places), *[1] * (spectrum.ndim - 2), -1)
    return xp.where(exists, take(spectrum, places), 0).reshape(*spectrum.shape[:-1], -1, len(_HARMONICS))


def _comb_terms(white: AnyArray, periods: AnyArray) -> Float[AnyArray, "series periods harmonics"]:
    """What each harmonic adds. Slower ones weigh more, or every second line of a pulse would do as well as all."""
    xp = namespace(white)
    return (white - _HARMONIC_COST) * xp.sqrt(periods).astype(xp.float32)[..., None] * _HARMONICS.astype("f4") ** -0.5


def _best_divisor(white: AnyArray, lines: AnyArray, whole: Column, longest: Column) -> Sizes:
    """How many cycles make up the period `whole`: as many as explain nearly all of it, or else days within a week.

    `white` is the whitened power of each of its harmonics, and `lines` is their power beyond the noise.
    """
    xp = namespace(lines)
    divisors = _HARMONICS[:24]
    combs = (_HARMONICS[:, None] % divisors == 0).astype("f4")
    held = matmul(xp.maximum(white - 2 * _HARMONIC_COST, 0), combs)
    periods = whole / divisors
    held = xp.where((periods >= SHORTEST_PERIOD - 0.5) & (periods <= 1.1 * longest), held, -1)

    def shortest_of_best(held: AnyArray) -> Sizes:
        best = held.max(axis=1, keepdims=True)
        nearly = xp.where((held >= _NEARLY * best) & (held > 0), divisors, 0).max(axis=1, keepdims=True)
        return xp.where(best > 0, nearly, held.argmax(axis=1, keepdims=True) + 1)

    lines = xp.maximum(lines, 0)
    power = matmul(lines, combs)
    is_enough = (held > 0) & (power >= _NEARLY * lines.sum(axis=1, keepdims=True))
    outer = xp.maximum(shortest_of_best(held), xp.where(is_enough, divisors, 0).max(axis=1, keepdims=True))
    is_nested = (divisors % outer == 0) & (divisors >= _LEAST_NESTING * outer)
    at_scale = matmul(lines, (2 * _HARMONICS[:, None] >= divisors).astype("f4"))
    is_nested &= power > _LEAST_NESTED * at_scale
    is_nested &= held > held.max(axis=1, keepdims=True) / _LEAST_NESTING
    return xp.where(is_nested.any(axis=1, keepdims=True), shortest_of_best(xp.where(is_nested, held, -1)), outer)


def _refined(white: AnyArray, points: Sizes, size: Sizes, period: Column) -> Column:
    """Moved to where the harmonics peak, by least squares. A whole number is taken if it folds as well."""
    xp = namespace(white)
    frequency = points / period
    # The slower harmonics place the comb well enough to find the faster.
    for count in (3, 12, len(_HARMONICS)):
        harmonics = _HARMONICS[:count]
        nearest = xp.maximum((frequency * harmonics + 0.5).astype(xp.int32), 2)
        around = xp.sqrt(xp.stack([take(white, nearest + step) for step in range(-2, 3)]))
        step = around[1:4].argmax(axis=0)
        below, top, above = xp.take_along_axis(around, step + np.arange(3)[:, None, None], axis=0)
        offset = xp.clip((above - below) / xp.maximum(2 * (2 * top - below - above), _ROUNDING), -0.5, 0.5)
        weights = xp.where(nearest + 2 <= points // 2, xp.maximum(top**2 - 2 * _HARMONIC_COST, 0), 0)
        information = _dot(weights, harmonics**2)
        misses = nearest + step - 1 + offset - frequency * harmonics
        frequency = frequency + _dot(weights * harmonics, misses) / xp.maximum(information, 1)
    period = points / xp.maximum(frequency, 1)
    whole = xp.maximum(xp.round(period), 1)
    # In cycles over the series: thrice the Cramér-Rao bound, and a slip that a fold would hardly show.
    harmonic = xp.sqrt((information + 1) / (weights.sum(axis=1, keepdims=True) + 1))
    doubt = 1.2 / xp.sqrt(information + 16) + _HARMLESS_SLIP / harmonic
    return xp.where(size * xp.abs(1 / whole - 1 / period) <= doubt, whole, period)


def _fits(short: Column, long: Column, span: AnyArray) -> Bool[AnyArray, "series 1"]:
    """Whether `short` is a harmonic of `long`, as nearly as `span` samples can tell."""
    xp = namespace(short)
    long = xp.maximum(long, 1)
    short = xp.maximum(short, 1)
    times = xp.maximum(xp.round(long / short), 1)
    return xp.abs(times / long - 1 / short) * span < 0.5 * xp.maximum(times, 4)


# Folding


class _Test(NamedTuple):
    passed: Bool[AnyArray, "series 1"]
    cycle: Values
    explained: Column  # the cycle's variance, less what noise would give it
    variance: Column  # without slower drift


def _tested(values: Values, size: Sizes, real: Flags, period: Column) -> _Test:
    """Folds the series, and asks whether the fold is beyond chance and keeps its phase."""
    xp = namespace(values)
    swings = xp.where(real[:, None], _swings(values, size, period), 0)
    turns = _turns(values, period)
    bins = _bin_count(period, size)
    places = _nearest_bins(turns, bins)
    sums, counts = _fold(swings, real, places, bins)
    cycle = take((sums / xp.maximum(counts, 1)).astype(xp.float32), places)
    rest = xp.where(real[:, None], swings - cycle, 0)

    count = real.sum(axis=1, keepdims=True)
    freedom = xp.maximum(count - (counts > 0).sum(axis=-1), 1)
    cycles = count / period
    noise, neighbours = _noise_at_harmonics(rest, size, period, cycles)
    parts, part_sizes = _harmonics_by_part(swings, real, turns, size / period)
    lines = _harmonics(_sums_by(swings, _nearest_bins(turns, _PHASE_BINS), _PHASE_BINS))
    power = (lines.real**2 + lines.imag**2) / xp.maximum(size, 1)[..., None]
    # The tail of Fisher's F, for a line's two degrees of freedom. A line at Nyquist's frequency has one.
    evidence = neighbours * xp.log1p(power / noise / neighbours)
    evidence = evidence * xp.clip(period[..., None] / 2 - _HARMONICS + 0.5, 0, 1)
    running = (evidence - _HARMONIC_COST).cumsum(axis=-1)
    needed = _LEAST_EVIDENCE + xp.log(xp.maximum(cycles, 1) * values.shape[1])
    counted = running.argmax(axis=-1, keepdims=True) + 1 >= _HARMONICS
    passed = (running.max(axis=-1) > needed) & _keeps_phase(parts, part_sizes, noise, counted, size)
    passed = passed.any(axis=1, keepdims=True) & (size >= LEAST_REPEATS * period)

    variance = _variance(swings, real)
    explained = xp.maximum(variance - _variance(rest, real) * count / freedom, 0)
    return _Test(passed, cycle, explained, variance)


def _noise_at_harmonics(rest: Values, size: Sizes, period: Column, cycles: Column) -> tuple[AnyArray, AnyArray]:
    """The mean power around each harmonic, and how many independent frequencies it rests on."""
    xp = namespace(rest)
    power, points = _power(rest, size, oversampling=1)
    band = xp.minimum(size / period, 2 * _NEIGHBOURS)
    reach = band / 2 * points / xp.maximum(size, 1)
    centres = xp.minimum(points / period * _HARMONICS, points // 2)
    low = xp.round(centres - reach).astype(xp.int32)
    high = xp.minimum(xp.round(centres + reach), points // 2).astype(xp.int32) + 1
    sums = running_sums(power)
    mean = (take(sums, high) - take(sums, xp.maximum(low, 0))) / xp.maximum(high - low, 1)[:, None]
    # The fold has taken one frequency of the band, and missing samples take their share.
    independent = xp.maximum(band * cycles * period / xp.maximum(size, 1), 2)[..., None]
    floor = _NOISE_FLOOR * _dot(rest, rest) / xp.maximum(size, 1)[..., None] + _ROUNDING
    return mean * independent / (independent - 1) + floor, independent - 1


def _harmonics_by_part(swings: Values, real: Flags, turns: AnyArray, cycles: Column) -> tuple[AnyArray, AnyArray]:
    """The Fourier sums of each of a few stretches of whole cycles, and their samples."""
    xp = namespace(swings)
    steps = (turns * _PART_BINS + 0.5).astype(xp.int32)
    whole_cycles = xp.maximum(cycles, 1).astype(xp.int32)
    part = xp.minimum(steps // _PART_BINS * _PARTS // whole_cycles, _PARTS)
    sums = _sums_by(swings, part * _PART_BINS + (steps & (_PART_BINS - 1)), (_PARTS + 1) * _PART_BINS)
    sums = sums.reshape(*swings.shape[:2], _PARTS + 1, _PART_BINS)
    return _harmonics(sums[:, :, :-1]), _sums_by(real[:, None], part, _PARTS + 1)[..., :-1]


def _harmonics(fold: AnyArray) -> AnyArray:
    return namespace(fold).fft.rfft(fold)[..., 1 : len(_HARMONICS) + 1]


def _keeps_phase(
    parts: AnyArray, part_sizes: AnyArray, noise: AnyArray, counted: AnyArray, size: Sizes
) -> Bool[AnyArray, "series channels"]:
    """Whether the stretches' harmonics point the same way, but for noise. Their strength is free to vary."""
    xp = namespace(parts)
    samples = part_sizes[..., None]
    total = xp.maximum(samples.sum(axis=2), 1)
    lines = parts.sum(axis=2)
    strength = xp.abs(lines) + _ROUNDING
    across = ((parts * xp.conj(lines / strength)[:, :, None]).imag ** 2 / xp.maximum(samples, 1)).sum(axis=2)
    # Twice what noise puts across a line on average.
    chance = noise * size[..., None] / total * ((samples > 0).sum(axis=2) - 1)
    return (_dot(counted, across - chance) <= _MOST_WANDER * _dot(counted, strength**2 / total))[..., 0]


def _turns(values: Values, period: Column) -> Float[AnyArray, "series samples"]:
    """How many cycles have passed at each sample."""
    xp = namespace(values)
    return xp.arange(values.shape[-1], dtype=xp.float64) * (1 / period)


def _bin_count(period: Column, size: Sizes) -> Sizes:
    """One for each sample of a cycle, or up to eight if a fractional period leaves sixteen samples in each."""
    xp = namespace(period)
    whole = xp.round(period)
    finer = xp.where(whole == period, 1, xp.clip(size // (16 * whole), 1, 8))
    return xp.clip(whole * finer, 1, size // 2 + 1).astype(xp.int32)


def _nearest_bins(turns: AnyArray, bins: Sizes | int) -> Int[AnyArray, "series samples"]:
    xp = namespace(turns)
    places = ((turns - xp.floor(turns)) * bins + 0.5).astype(xp.int32)
    return xp.where(places < bins, places, 0)


def _fold(swings: Values, real: Flags, places: AnyArray, bins: Sizes) -> tuple[AnyArray, AnyArray]:
    """The sum and the number of the real samples in each bin. NumPy makes no more bins than are needed."""
    xp = namespace(swings)
    capacity = int(bins.max()) if xp is np else swings.shape[-1] // 2 + 1
    return _sums_by(xp.where(real[:, None], swings, 0), places, capacity), _sums_by(real[:, None], places, capacity)


def _sums_by(values: Values, places: AnyArray, capacity: int) -> Float[AnyArray, "series channels capacity"]:
    xp = namespace(values)
    height, channels, _ = values.shape
    cells = places[:, None] + capacity * xp.arange(height * channels).reshape(height, channels, 1)
    total = height * channels * capacity
    if xp is np:
        sums = np.bincount(cells.reshape(-1), values.reshape(-1), total)
    else:
        # A GPU adds floats to one cell slowly, and in no fixed order.
        ticks = xp.round(values.astype(xp.float64) * _TICKS).astype(xp.int64)
        sums = xp.zeros(total, xp.int64).at[cells].add(ticks) / _TICKS
    return sums.reshape(height, channels, capacity)


def _smoothed_fold(swings: Values, real: Flags, places: AnyArray, bins: Sizes) -> AnyArray:
    """The mean of each bin and as many of its neighbours as give the least generalised cross-validation error."""
    xp = namespace(swings)
    sums, counts = _fold(swings, real, places, bins)
    squares = _dot(xp.where(real[:, None], swings, 0).astype(xp.float64), swings)
    count = xp.maximum(counts.sum(axis=-1, keepdims=True), 1)
    index = xp.arange(sums.shape[-1])

    def around(running: AnyArray, reach: Sizes) -> AnyArray:
        ends = [index + reach + 1, index - reach]
        after, before = (take(running, end % bins) + (end // bins)[:, None] * running[..., -1:] for end in ends)
        return after - before

    running = running_sums(sums)
    running_counts = running_sums(counts)
    best = xp.zeros_like(sums)
    least = xp.full_like(squares, np.inf)
    for smoothing in (0, *_SMOOTHINGS):
        reach = (bins * smoothing).astype(xp.int32)
        near = xp.maximum(around(running_counts, reach), 1)
        means = around(running, reach) / near
        freedom = xp.maximum(count - _dot(counts, 1 / near), 1)
        error = (squares - _dot(means, 2 * sums - counts * means)) / freedom**2
        best = xp.where(error < least, means, best)
        least = xp.minimum(error, least)
    return best.astype(xp.float32)


# Repeats whose phase wanders


def _peak_strengths(values: Values, size: Sizes) -> Float[AnyArray, "series lags"]:
    """The score at each of `_LAGS` that is a peak above chance, and otherwise 0."""
    xp = namespace(values)
    following = xp.minimum(xp.arange(values.shape[-1]) + 1, xp.maximum(size - 1, 0))
    activity = xp.abs(take(values, following) - values)
    scores = _autocorrelation(values, size) + _autocorrelation(activity, size)
    score = take(scores, _LAGS[None])
    chance = 0.1 + 2.5 * xp.sqrt(_LAGS / xp.maximum(size, 1))  # Bartlett's error, for noise as smooth as the lag
    is_peak = (take(scores, _LAGS[None] - 1) < score) & (score >= take(scores, _LAGS[None] + 1))
    # A ripple on the shoulder of a slower cycle is no peak.
    is_peak &= score + take(running_max(-scores), _LAGS[None]) > _STRONG / 2
    return xp.where(is_peak & (score > chance) & (size >= LEAST_REPEATS * _LAGS), score, 0)


def _autocorrelation(values: Values, size: Sizes) -> Float[AnyArray, "series lags"]:
    """Of one lightly smoothed channel without its drift, from lag 0 to one beyond `_LAGS`."""
    xp = namespace(values)
    width = values.shape[-1]
    inside = (xp.arange(width) < size)[:, None]
    smooth = values - _swings(values, size, 3)
    swings = _clipped(_swings(smooth, size, _DRIFT_WINDOW), size, 0.02)  # so that no artefact outweighs the rest
    swings = xp.where(inside, swings - masked_mean(swings, inside), 0)[:, 0]
    points = bucket(width + int(_LAGS[-1]) + 1, per_doubling=4)
    spectrum = xp.fft.rfft(swings, points, norm="ortho")
    products = xp.fft.irfft(spectrum * xp.conj(spectrum), points, norm="forward")[:, : _LAGS[-1] + 2]
    return products / (products[:, :1] + _ROUNDING * xp.maximum(size, 1))


def _clipped(values: Values, size: Sizes, share: float) -> Values:
    """One channel, with that share of its values clipped at each end."""
    xp = namespace(values)
    ordered = in_order(values[:, 0], xp.arange(values.shape[-1]) < size)
    limits = quantiles(ordered, size, (share, 1 - share)).astype(values.dtype)[:, None]
    return xp.clip(values, limits[..., :1], limits[..., 1:])
