"""Voting Experts (Cohen and Adams, 2001): cuts a sequence of symbols where episodes seem to end.

One sort of a sequence's suffixes puts equal n-grams side by side for every n, so it serves as the paper's trie.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int

from evomine.base.errors import InputError, check_integer, check_number
from evomine_kernels.arrays import AnyArray, count_up_to, flagged, masked_mean, namespace, shifted, take

Codes = Int[AnyArray, "series symbols"]
Sizes = Int[AnyArray, "series 1"]
Votes = Int[AnyArray, "series symbols+1"]  # for a cut before each symbol, and after the last
Scores = Float64[AnyArray, "series symbols"]

_MOST_WINDOW = 100
_TICKS = 2.0**56  # to a nat. Integer sums are exact, so equal entropies stay equal wherever they lie.
_TIE_DIGITS = 10  # Scores that agree to so many decimals are tied.


def voting_experts(symbols: Any, *, window: int, threshold: float, backward: bool = False) -> Int[np.ndarray, " cuts"]:
    """Positions i that cut before symbols[i]: those with more votes than `threshold` and than both neighbours.

    In each window, one expert votes for the cut after which the next symbol is least predictable, and one for the
    cut into the most frequent parts.

    Args:
        symbols: A string, or a flat sequence of anything that can be compared for equality.
        window: How many symbols the experts see at a time, from 2 to 100.
        threshold: A cut needs more votes than this.
        backward: Adds a third expert, the first one reading from right to left.
    """
    window = check_integer("window", window, 2, _MOST_WINDOW)
    threshold = check_number("threshold", threshold, 0)
    sequence = np.asarray(list(symbols) if isinstance(symbols, str | bytes) else symbols)
    if sequence.ndim != 1:
        raise InputError(f"symbols must be a string or a flat sequence; got shape {sequence.shape}")
    if len(sequence) < window:
        return np.zeros(0, int)
    codes, alphabet = pd.factorize(sequence, use_na_sentinel=False)
    size = np.array([[len(codes)]])
    votes = expert_votes(codes[None], size, len(alphabet), window, backward=backward)
    return np.flatnonzero(vote_peaks(votes, size, threshold))


def expert_votes(codes: Codes, size: Sizes, alphabet: int, window: int, *, backward: bool) -> Votes:
    """The experts' votes in a block of sequences.

    Args:
        codes: The symbols, numbered from 0.
        size: How many symbols each sequence has. The rest is padding.
        alphabet: More than any code.
        window: How many symbols the experts see at a time.
        backward: Whether the entropy expert also reads from right to left.
    """
    xp = namespace(codes)
    frequency, entropy = _gram_scores(codes, size, alphabet, window)
    splits = [frequency[left - 1] + _ahead(frequency[window - left - 1], left) for left in range(1, window)]
    votes = _tally([*splits, frequency[-1]], size) + _tally(entropy, size)
    if not backward:
        return votes
    mirrored = xp.maximum(size - xp.arange(codes.shape[1] + 1), 0)
    entropy = _gram_scores(take(codes, mirrored[:, 1:]), size, alphabet, window)[1]
    return votes + take(_tally(entropy, size), mirrored)


def vote_peaks(votes: Votes, size: Sizes, threshold: float) -> Bool[AnyArray, "series symbols+1"]:
    """The inner positions that have more votes than `threshold` and than both neighbours."""
    position = namespace(votes).arange(votes.shape[1])
    is_inner = (position > 0) & (position < size)
    return is_inner & (votes > threshold) & (votes > shifted(votes, 1)) & (votes > shifted(votes, -1))


class _Grams(NamedTuple):
    """The distinct n-grams of one length, as stretches of the sorted suffixes."""

    number: Int[AnyArray, "series suffixes"]  # of each suffix's n-gram
    edges: Int[AnyArray, "series grams+1"]
    counts: Int[AnyArray, "series grams"]  # 0 for one that runs past the end


def _gram_scores(codes: Codes, size: Sizes, alphabet: int, window: int) -> tuple[list[Scores], list[Scores]]:
    """For each length from 1, the standardised log frequency and boundary entropy of the n-gram at each position."""
    xp = namespace(codes)
    width = codes.shape[1]
    letters = xp.where(xp.arange(width) < size, codes.astype(xp.int64) + 1, 0)  # 0 is past the end
    order = _suffix_order(letters, alphabet + 1, window + 1)
    rank = _inverse(order)
    is_first = xp.arange(width)[None] == 0
    levels = []
    for offset in range(window + 1):
        letter = take(_ahead(letters, offset), order)
        is_first = is_first | (letter != shifted(letter, 1))
        edges = flagged(is_first, width + 1, width)
        counts = xp.where(take(letter, edges[:, :-1]) > 0, xp.diff(edges, axis=1), 0)
        levels.append(_Grams(is_first.cumsum(axis=1, dtype=xp.int32) - 1, edges, counts))
    frequency = []
    entropy = []
    for grams, longer in pairwise(levels):
        number = take(grams.number, rank)
        exists = grams.counts > 0
        frequency.append(take(_standardised(xp.log(xp.maximum(grams.counts, 1).astype(xp.float64)), exists), number))
        entropy.append(take(_standardised(_boundary_entropy(grams, longer), exists), number))
    return frequency, entropy


def _suffix_order(letters: Codes, base: int, depth: int) -> Codes:
    """The positions, sorted by the `depth` letters from each. As many letters as fit are packed into each key."""
    xp = namespace(letters)
    bits = (base - 1).bit_length()
    keys = []
    for first in range(0, depth, 63 // bits):
        key = xp.zeros_like(letters)
        for offset in range(first, min(first + 63 // bits, depth)):
            key = (key << bits) | _ahead(letters, offset)
        keys.append(key)
    return xp.argsort(keys[0], axis=1, stable=False) if len(keys) == 1 else xp.lexsort(keys[::-1], axis=1)


def _inverse(order: Codes) -> Codes:
    if type(order) is not np.ndarray:
        return order.argsort(axis=1)
    rank = np.empty_like(order)
    np.put_along_axis(rank, order, np.arange(order.shape[1]), axis=1)
    return rank


def _boundary_entropy(grams: _Grams, longer: _Grams) -> Float64[AnyArray, "series grams"]:
    """The entropy of the symbol that follows each n-gram."""
    xp = namespace(grams.edges)
    width = grams.number.shape[1]
    children = take(longer.number, grams.edges) + (grams.edges == width)

    def summed(terms: AnyArray) -> AnyArray:
        # The running sum may wrap around, which its differences undo.
        running = xp.pad(terms.astype(xp.int64), ((0, 0), (1, 0))).cumsum(axis=1)
        return xp.diff(take(running, children), axis=1)

    followed = take(summed(longer.counts), take(grams.number, longer.edges[:, :-1]))
    chance = xp.where(longer.counts > 0, longer.counts / xp.maximum(followed, 1), 1)
    return summed(-chance * xp.log(chance) * _TICKS) / _TICKS


def _standardised(scores: AnyArray, exists: AnyArray) -> Float64[AnyArray, "series grams"]:
    xp = namespace(scores)
    centred = scores - masked_mean(scores, exists)
    spread = xp.sqrt(masked_mean(centred**2, exists))
    return centred / xp.where(spread > 1e-12, spread, np.inf)


def _tally(scores_by_cut: list[Scores], size: Sizes) -> Votes:
    """Each window votes for its best cut, and of equals for the later."""
    xp = namespace(size)
    width = scores_by_cut[0].shape[1]
    best = -np.inf
    choice = 0
    for cut, scores in enumerate(scores_by_cut, 1):
        rounded = xp.round(scores, _TIE_DIGITS)
        choice = xp.where(rounded >= best, cut, choice)
        best = xp.maximum(rounded, best)
    start = xp.arange(width)
    places = xp.where(start + len(scores_by_cut) <= size, start + choice, width + 1)
    return xp.diff(count_up_to(places, width + 1), axis=1, prepend=0).astype(xp.int32)


def _ahead(array: AnyArray, by: int) -> AnyArray:
    """The item `by` places on, or 0 past the end."""
    return shifted(array, -min(by, array.shape[-1])) if by else array
