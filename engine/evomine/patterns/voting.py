"""Voting Experts (Cohen and Adams, 2001): cuts a sequence of symbols where episodes seem to end."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.base.errors import InputError, check_integer, check_number

Codes = Int[np.ndarray, " symbols"]
Votes = Int[np.ndarray, " symbols+1"]
_MOST_WINDOW = 100


def voting_experts(symbols: Any, *, window: int, threshold: float, backward: bool = False) -> Int[np.ndarray, " cuts"]:
    """Positions i that cut before symbols[i]: those with more votes than `threshold` and than both neighbours.

    In each window, one expert votes for the cut after which the next symbol is least predictable, and one for the
    cut into the most frequent parts. `backward` adds a third, the first one reading from right to left.
    """
    window, threshold = check_integer("window", window, 2, _MOST_WINDOW), check_number("threshold", threshold, 0)
    sequence = np.asarray(list(symbols) if isinstance(symbols, str | bytes) else symbols)
    if sequence.ndim != 1:
        raise InputError(f"symbols must be a string or a flat sequence; got shape {sequence.shape}")
    votes = expert_votes(pd.factorize(sequence, use_na_sentinel=False)[0], window, backward=backward)
    return vote_peaks(votes, threshold)


def vote_peaks(votes: np.ndarray, threshold: float) -> Int[np.ndarray, " cuts"]:
    inner = votes[1:-1]
    return np.flatnonzero((inner > threshold) & (inner > votes[:-2]) & (inner > votes[2:])) + 1


def expert_votes(codes: Codes, window: int, *, backward: bool) -> Votes:
    if len(codes) < window:
        return np.zeros(len(codes) + 1, int)
    frequency, entropy = _gram_scores(codes, window)
    windows = len(codes) - window + 1
    splits = [
        frequency[size][:windows] + frequency[window - size][size : size + windows] for size in range(1, window + 1)
    ]
    votes = _tally(splits, len(codes)) + _tally([scores[:windows] for scores in entropy[1:]], len(codes))
    if backward:
        votes += _tally([scores[:windows] for scores in _gram_scores(codes[::-1], window)[1][1:]], len(codes))[::-1]
    return votes


def _gram_scores(codes: Codes, window: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each size from 0, the standardised log frequency and boundary entropy of the n-gram at each position."""
    frequency, entropy = [np.zeros(len(codes) + 1)], [np.zeros(len(codes) + 1)]
    grams, alphabet = pd.factorize(codes)[0], int(codes.max()) + 1
    for size in range(1, window + 1):
        counts = np.bincount(grams)
        longer, keys = pd.factorize(grams[:-1] * alphabet + codes[size:])
        parents, followed = keys // alphabet, np.bincount(longer)
        chance = followed / np.bincount(parents, followed)[parents]
        frequency.append(_standardised(np.log(counts))[grams])
        entropy.append(_standardised(np.bincount(parents, -chance * np.log(chance), len(counts)))[grams])
        grams = longer
    return frequency, entropy


def _standardised(scores: Float64[np.ndarray, " grams"]) -> Float64[np.ndarray, " grams"]:
    return (scores - scores.mean()) / scores.std() if np.ptp(scores) > 1e-12 else np.zeros(len(scores))


def _tally(scores_by_size: list[np.ndarray], length: int) -> Votes:
    """Each window votes for its best cut. Rounding lets true ties go to the later one."""
    scores = np.round(scores_by_size[::-1], 10)
    return np.bincount(np.arange(scores.shape[1]) + len(scores) - scores.argmax(axis=0), minlength=length + 1)
