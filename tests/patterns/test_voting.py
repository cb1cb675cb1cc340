import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evomine as em
from reference import sequences as slow


@given(st.text("abc", min_size=8, max_size=80), st.integers(2, 7), st.integers(0, 3))
def test_cuts_equal_the_twin(text, window, threshold):
    assert em.voting_experts(text, window=window, threshold=threshold).tolist() == slow.voting_experts(
        text, window, threshold
    )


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
