"""The paper's 8-bit sentence: two bits for Q, then an attribute bit and two label bits for each of R and S."""

import numpy as np
from jaxtyping import Array, Bool, Int

from evomine.summaries.vocabulary import LABELS, QUANTIFIERS
from evomine_kernels.fuzzy import Sentences

BITS = 8
ALL_CODES = np.unpackbits(np.arange(2**BITS, dtype=np.uint8)[:, None], axis=1).astype(bool)
_PER_ATTRIBUTE = 3
_WORDS = [(attribute, label) for attribute, labels in LABELS.items() for label in labels]


def code_numbers(bits: Bool[Array, "*codes 8"] | np.ndarray) -> Int[Array, "*codes"] | np.ndarray:
    """Each code's row in ALL_CODES."""
    return sum(bits[..., place] * 2 ** (BITS - 1 - place) for place in range(BITS))  # type: ignore[return-value]


def decode(bits: Bool[np.ndarray, "codes 8"]) -> tuple[Sentences, Bool[np.ndarray, " codes"]]:
    """The sentences, and which are valid: every field in range, and R and S about different attributes."""
    quantifier, r_label, s_label = (2 * bits[:, place] + bits[:, place + 1] for place in (0, 3, 6))
    valid = (
        (quantifier < len(QUANTIFIERS)) & (np.maximum(r_label, s_label) < _PER_ATTRIBUTE) & (bits[:, 2] != bits[:, 5])
    )
    qualifier, summariser = _PER_ATTRIBUTE * bits[:, 2] + r_label, _PER_ATTRIBUTE * bits[:, 5] + s_label
    return Sentences(quantifier * valid, (qualifier * valid)[:, None], (summariser * valid)[:, None]), valid


def in_words(quantifier: int, qualifier: int, summariser: int) -> dict[str, str]:
    amount = list(QUANTIFIERS)[quantifier]
    (attribute, r), (_, s) = _WORDS[qualifier], _WORDS[summariser]
    opening = "Around half of the" if amount == "around half" else amount.capitalize()
    if attribute == "duration":
        claim = f"{'average-length' if r == 'average' else r} trends have {s} variability"
    else:
        claim = f"trends with {r} variability are {'of average length' if s == 'average' else s}"
    return {"text": f"{opening} {claim}", "quantifier": amount, "qualifier": r, "summariser": s}
