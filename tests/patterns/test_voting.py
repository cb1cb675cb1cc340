import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evomine as em
from evomine.patterns.paper.voting import expert_votes
from reference import sequences as slow


@given(st.text("abc", min_size=8, max_size=80), st.integers(2, 7), st.integers(0, 3))
def test_cuts_equal_the_twin(text, window, threshold):
    assert em.voting_experts(text, window=window, threshold=threshold).tolist() == slow.voting_experts(
        text, window, threshold
    )


def test_a_window_too_long_for_one_sort_key_equals_the_twin(rng):
    words = ["".join(map(chr, rng.integers(200, 500, length))) for length in rng.integers(3, 20, 12)]
    text = "".join(rng.choice(words, 40))
    assert em.voting_experts(text, window=20, threshold=1).tolist() == slow.voting_experts(text, 20, 1)


def test_votes_depend_on_neither_the_padding_nor_the_other_sequences(rng):
    codes = rng.integers(0, 3, (3, 60))
    sizes = np.array([[60], [33], [4]])
    together = expert_votes(codes, sizes, 3, 5, backward=True)
    for row, (size,) in enumerate(sizes):
        alone = expert_votes(codes[row, None, :size], sizes[row, None], 3, 5, backward=True)
        assert together[row].tolist() == [*alone[0], *[0] * (60 - size)]


@pytest.mark.parametrize("backward", [False, True])
def test_it_finds_the_words_of_a_made_up_language(rng, backward):
    words = rng.choice(["red", "tulips", "bloom", "away"], 400)
    cuts = em.voting_experts([ord(letter) for letter in "".join(words)], window=6, threshold=3, backward=backward)
    assert f_score(cuts, words) > 0.95


@pytest.mark.parametrize("symbols", ["", "ab", "a" * 7])
def test_a_short_sequence_has_no_cuts(symbols):
    assert not len(em.voting_experts(symbols, window=7, threshold=2))


def test_it_finds_the_words_of_pride_and_prejudice(data):
    words = re.findall("[a-z]+", (data / "text/pride_and_prejudice.txt").read_text().lower().replace("'", ""))
    assert f_score(em.voting_experts("".join(words), window=7, threshold=2), words) >= 0.77


def f_score(cuts, words):
    truth = set(np.cumsum([len(word) for word in words])[:-1])
    return 2 * len(truth & set(cuts)) / (len(truth) + len(cuts))
