"""Tests that tell a series' habits from chance. Neighbouring samples are never taken as independent."""

from functools import cache
from statistics import NormalDist

import numpy as np
from jaxtyping import Complex, Float, Int

from evomine.summaries.timeline import CYCLE_SECONDS, Timeline, changes

LEVEL = 0.01  # the chance of a false finding that each family of tests is allowed
_CELLS = {"day": 24, "week": 7, "year": 12}
_HARMONICS = 6
_MOST_CYCLES = 48
_TURNS = 999
_BLOCKS = 48


def critical_z(tests: float) -> float:
    """Bonferroni's bound."""
    return -NormalDist().inv_cdf(LEVEL / max(tests, 1))


def has_cycle(timeline: Timeline, cycle: str) -> bool:
    """Whether the series' changes line up from one cycle to the next better than when each is turned at random."""
    bins, cells = timeline.cycles[cycle], _CELLS[cycle]
    numbers = np.floor(timeline.position(cycle, bins) * cells)
    firsts = changes(numbers)
    numbers, moves = numbers[firsts], np.diff(timeline.mean(timeline.series.standardised, bins[firsts]))
    near = np.diff(numbers) <= cells // 2
    if near.sum() < cells:
        return False
    place, moves = numbers[1:][near] / cells, moves[near] - moves[near].mean()
    orders = np.arange(
        1, np.clip((min(CYCLE_SECONDS[cycle] / timeline.series.step, cells) - 1) // 2, 1, _HARMONICS) + 1
    )
    waves = np.add.reduceat(
        moves[:, None] * np.exp(2j * np.pi * np.outer(place % 1, orders)), changes(np.floor(place - place[0] + 1e-9))
    )
    sizes = np.linalg.norm(waves, axis=1)
    if not (sizes > 1e-6).any():
        return False
    # One wild cycle must not outvote the rest.
    waves *= np.minimum(np.quantile(sizes[sizes > 1e-6], 0.75) / np.maximum(sizes, 1e-6), 1)[:, None]
    waves = np.add.reduceat(waves, np.arange(0, len(waves), -(-len(waves) // _MOST_CYCLES)))
    reach = np.maximum(np.abs(waves).sum(axis=0), 1e-9)[:, None]
    votes = np.maximum(reach**2 / np.maximum((np.abs(waves) ** 2).sum(axis=0), 1e-18)[:, None] - 1, 0)

    def strength(sums: np.ndarray) -> np.ndarray:
        """Each harmonic gives about 1 by chance, and without bound as even a few cycles line up exactly."""
        return (-votes * np.log(1 + 1e-6 - np.abs(sums / reach) ** 2) / np.sqrt(orders)[:, None]).sum(axis=0)

    if (observed := strength(waves.sum(axis=0)[:, None])[0]) < (1 / np.sqrt(orders)).sum():
        return False
    as_strong = strength(np.einsum("hct,ch->ht", _turns()[: len(orders), : len(waves)], waves)) >= observed
    return bool((1 + as_strong.sum()) / (1 + _TURNS) <= LEVEL)


@cache
def _turns() -> Complex[np.ndarray, "harmonics cycles turns"]:
    """The same for every series and seed, so that the test's verdict belongs to the data alone."""
    angles = np.random.default_rng(0).random((1, _MOST_CYCLES, _TURNS))
    return np.exp(2j * np.pi * np.arange(1, _HARMONICS + 1)[:, None, None] * angles)


def contrast_z(q: np.ndarray, s: np.ndarray, weights: np.ndarray, cycles: np.ndarray) -> tuple[float, int]:
    """How steadily s is higher inside q than in the rest of the same cycle, and the number of cycles that tell.

    Each cycle is one observation, and the sum is scaled by its own terms, so n cycles give at most √n.
    """
    firsts = changes(cycles)
    whole, inside, held, agreed = np.add.reduceat(
        np.stack([np.ones_like(q), q, s, q * s]) * weights[None], firsts, axis=1
    )
    contrasts = (agreed - inside * held / whole) / weights.mean()
    telling = (inside > 1e-6 * whole) & (inside < (1 - 1e-6) * whole)
    return _self_scaled(contrasts[telling]), int(telling.sum())


def blocks(rows: int) -> Int[np.ndarray, " rows"]:
    """Which of a few long stretches each row lies in."""
    return np.arange(rows) * _BLOCKS // rows


def shift_z(x: Float[np.ndarray, " rows"], y: Float[np.ndarray, " rows"]) -> float:
    """The product of two centred sequences, against its spread over all circular shifts of one of them."""
    x, y = x - x.mean(), y - y.mean()
    size = 1 << (len(x) - 1).bit_length()  # other lengths can be very slow
    shifted = np.fft.irfft(np.fft.rfft(x, size) * np.fft.rfft(y, size).conj(), size)
    by_shifts = shifted[0] / max(np.sqrt((shifted**2).sum() / len(x)), 1e-12)
    # A lone coincidence of two rare events beats every shift, and proves nothing.
    return float(min(by_shifts, _self_scaled(x * y), key=abs))


def move_together(mine: np.ndarray, theirs: Float[np.ndarray, "signals samples"], rivals: int) -> bool:
    """Whether a series' changes follow another column's changes or its level, over short or longer steps."""
    steps = sorted({max(len(mine) // count, 1) for count in (8192, 512, 128)})
    needed = critical_z(8 * len(steps) * len(theirs) * rivals)
    for step in steps if len(mine) > 8 else ():
        firsts = np.arange(0, len(mine), step)
        means = np.add.reduceat(np.vstack([mine, theirs]), firsts, axis=1) / np.diff(firsts, append=len(mine))[None, :]
        moves = np.diff(means).round(9)
        moves = np.sign(moves) * np.sqrt(np.abs(moves))
        stretches = blocks(moves.shape[1])
        for other in (*moves[1:], *means[1:, 1:]):
            products = np.bincount(stretches, (moves[0] - moves[0].mean()) * (other - other.mean()))
            if max(abs(shift_z(moves[0], other)), abs(_self_scaled(products))) > needed:
                return True
    return False


def drift_z(means: np.ndarray) -> float:
    """How much more often, or how much further, a series steps up than down."""
    moves = np.diff(means).round(9)
    if len(moves) < 2 or not moves.any():
        return 0.0
    by_size = moves.mean() / max(moves.std(ddof=1), 1e-9) * np.sqrt(len(moves))
    # Student's t, as the normal deviate that is about as rare.
    by_size = np.sign(by_size) * np.sqrt((len(moves) - 1.5) * np.log1p(by_size**2 / (len(moves) - 1)))
    return float(max(_self_scaled(np.sign(moves)), by_size, key=abs))


def _self_scaled(terms: np.ndarray) -> float:
    return float(terms.sum() / max(np.sqrt((terms**2).sum()), 1e-6))
