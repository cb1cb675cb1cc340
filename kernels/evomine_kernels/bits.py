"""Sets of rows as bits: member i is bit i % 32 of word i // 32."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, UInt32

WORD = 32


def word_count(members: int) -> int:
    return -(-members // WORD)


def pack_bits(flags: Bool[Array, "members *sets"]) -> UInt32[Array, "words *sets"]:
    rest = flags.shape[1:]
    padded = jnp.pad(flags, [(0, -len(flags) % WORD)] + [(0, 0)] * len(rest)).reshape(-1, WORD, *rest)
    places = jnp.arange(WORD, dtype=jnp.uint32).reshape(1, WORD, *[1] * len(rest))
    return (padded.astype(jnp.uint32) << places).sum(axis=1, dtype=jnp.uint32)
