"""Each series of a block cut into consecutive pieces, such as trends or days, and sums over those."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from evomine_kernels.arrays import AnyArray, count_up_to, flagged, namespace, take


class Pieces(NamedTuple):
    """A piece runs from its edge up to the next. Unused pieces are empty, and the last one always is.

    So is the last item of each series padding, which lets pieces be the items of larger pieces.
    """

    edges: Int[AnyArray, "series pieces+1"]
    owner: Int[AnyArray, "series items"]  # the piece that each item lies in

    @staticmethod
    def opened_by(opens: Bool[AnyArray, "series items"], size: Int[AnyArray, "series 1"], capacity: int) -> "Pieces":
        """Pieces that begin at the flags among the first `size` items. They must be fewer than `capacity`."""
        xp = namespace(opens)
        opens = opens & (xp.arange(opens.shape[1]) < size)
        starts = flagged(opens, capacity, size)
        owner = xp.maximum(opens.cumsum(axis=1, dtype=starts.dtype) - 1, 0)
        return Pieces(xp.concatenate([starts, starts[:, -1:]], axis=1), owner)

    @staticmethod
    def between(edges: Int[AnyArray, "series pieces+1"], width: int) -> "Pieces":
        """Pieces of arrays that are `width` items wide. Any of them may be empty."""
        return Pieces(edges, count_up_to(edges[:, 1:-1], width))

    @staticmethod
    def even(size: Int[AnyArray, "series 1"], count: int, width: int) -> "Pieces":
        """`count` pieces of much the same size, or one for each item if there are fewer items."""
        xp = namespace(size)
        used = xp.clip(size, 1, count).astype(xp.int64)
        edges = xp.minimum(xp.arange(min(count + 1, width) + 1), used) * size // used
        return Pieces.between(edges.astype(size.dtype), width)

    @property
    def starts(self) -> Int[AnyArray, "series pieces"]:
        return self.edges[:, :-1]

    @property
    def sizes(self) -> Int[AnyArray, "series pieces"]:
        return self.edges[:, 1:] - self.edges[:, :-1]

    @property
    def used(self) -> Bool[AnyArray, "series pieces"]:
        return self.edges[:, 1:] > self.edges[:, :-1]

    @property
    def count(self) -> Int[AnyArray, "series 1"]:  # type: ignore[override]
        return self.used.sum(axis=1, keepdims=True, dtype=self.edges.dtype)

    def widened(self, capacity: int) -> "Pieces":
        """With empty pieces added, up to `capacity`."""
        xp = namespace(self.edges)
        more = xp.repeat(self.edges[:, -1:], max(capacity + 1 - self.edges.shape[1], 0), axis=1)
        return self._replace(edges=xp.concatenate([self.edges, more], axis=1))

    def total(self, terms: Float[AnyArray, "series *labels items"]) -> Float[AnyArray, "series *labels pieces"]:
        """Each piece's sum. No running sum is used, so a wild value costs the other pieces no digits."""
        xp = namespace(terms)
        sums = _host_sums(terms, self.edges) if xp is np else _device_sums(terms, self)
        return xp.where(_aligned(self.used, terms), sums, 0)

    def mean(self, terms: Float[AnyArray, "series items"]) -> Float[AnyArray, "series pieces"]:
        return self.total(terms) / namespace(terms).maximum(self.sizes, 1)

    def weighted_mean(self, terms: AnyArray, weights: Float[AnyArray, "series items"]) -> AnyArray:
        whole = self.total(weights)
        whole = namespace(terms).where(whole > 0, whole, 1)
        return self.total(terms * _aligned(weights, terms)) / _aligned(whole, terms)

    def repeat(self, values: Float[AnyArray, "series *labels pieces"]) -> Float[AnyArray, "series *labels items"]:
        """Each item's value, from its piece's."""
        return take(values, self.owner)

    def grouped(self, groups: "Pieces") -> "Pieces":
        """The items cut by `groups`, whose own items are these pieces."""
        return Pieces(take(self.edges, groups.edges), self.repeat(groups.owner))


class SingleItems(Pieces):
    """A piece for each item, such as the half hours of hourly data. There is nothing to add up."""

    @staticmethod
    def of(size: Int[AnyArray, "series 1"], width: int) -> "SingleItems":
        xp = namespace(size)
        edges = xp.minimum(xp.arange(width + 1, dtype=size.dtype), size)
        return SingleItems(edges, edges[:, :-1])

    def total(self, terms: AnyArray) -> AnyArray:
        return namespace(terms).where(_aligned(self.used, terms), terms, 0)

    def mean(self, terms: AnyArray) -> AnyArray:
        return self.total(terms)

    def weighted_mean(self, terms: AnyArray, weights: AnyArray) -> AnyArray:
        return self.total(terms)

    def repeat(self, values: AnyArray) -> AnyArray:
        return values

    def grouped(self, groups: Pieces) -> Pieces:
        return groups


def _aligned(flat: AnyArray, like: AnyArray) -> AnyArray:
    """An array of (series, items), with an axis for any labels that `like` has between those."""
    return flat[(slice(None), *[None] * (like.ndim - 2))]


def _host_sums(terms: np.ndarray, edges: np.ndarray) -> np.ndarray:
    if edges.shape[0] == 1:
        return np.add.reduceat(terms, edges[0, :-1], axis=-1)
    if terms.shape[0] == 1:
        terms = terms.repeat(edges.shape[0], axis=0)
    row_starts = np.arange(0, terms.size, terms.shape[-1]).reshape(*terms.shape[:-1], 1)
    starts = row_starts + _aligned(edges[:, :-1], terms)
    return np.add.reduceat(terms.reshape(-1), starts.reshape(-1)).reshape(starts.shape)


def _device_sums(terms: AnyArray, pieces: Pieces) -> AnyArray:
    import jax
    import jax.numpy as jnp

    from evomine_kernels.platform import by_platform

    width = terms.shape[-1]
    height = max(terms.shape[0], pieces.edges.shape[0])
    terms = jnp.broadcast_to(terms, (height, *terms.shape[1:]))
    positions = jnp.arange(width, dtype=pieces.edges.dtype)

    def scattered() -> AnyArray:
        count = pieces.edges.shape[1] - 1
        owner = jnp.where(positions < pieces.edges[:, -1:], pieces.owner, count)
        sums = jnp.zeros((height, count, *terms.shape[1:-1]), terms.dtype)
        sums = sums.at[jnp.arange(height)[:, None], owner].add(jnp.moveaxis(terms, -1, 1), mode="drop")
        return jnp.moveaxis(sums, 1, -1)

    def doubled() -> AnyArray:
        """On a GPU, scattered additions contend and come in any order. Each step here doubles the reach of a sum."""
        depth = _aligned(positions - pieces.repeat(pieces.starts), terms)

        def step(power: AnyArray, sums: AnyArray) -> AnyArray:
            return sums + jnp.where(depth >= 1 << power, jnp.roll(sums, 1 << power, axis=-1), 0)

        sums = jax.lax.fori_loop(0, (width - 1).bit_length(), step, terms)
        return take(sums, jnp.maximum(pieces.edges[:, 1:] - 1, 0))

    return by_platform(cpu=scattered, accelerator=doubled)
