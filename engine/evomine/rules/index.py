"""The bitsets that a search counts with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int, Int32

from evomine.base.buckets import bucket, pad_to
from evomine.rules.attributes import Attribute, Levels
from evomine_kernels.rule_counts import RowIndex


class Bins(NamedTuple):
    """The device's coarser levels. Each is a run of an attribute's own."""

    attributes: Sequence[Attribute]
    edges: list[Int[np.ndarray, " edges"]]

    @classmethod
    def of(cls, attributes: Sequence[Attribute], most: int) -> "Bins":
        return cls(attributes, [attribute.edges(most) for attribute in attributes])

    @property
    def tops(self) -> Int32[np.ndarray, " columns"]:
        """The highest bin that a condition may take: never the one that rare categories share."""
        return np.array(
            [
                len(edges)
                - 2
                - (attribute.categories is not None and edges[-1] > min(len(edges) - 1, len(attribute.categories)))
                for attribute, edges in zip(self.attributes, self.edges, strict=True)
            ],
            np.int32,
        )

    def levels(self, column: int, low: int, high: int) -> Levels:
        levels = range(self.edges[column][low], self.edges[column][high + 1])
        return levels if self.attributes[column].ordered else tuple(levels)

    def bitsets(self, columns: int, cuts: int) -> RowIndex:
        """What `kernels.index_rows` gives, padded to a bucket, with no program to compile."""
        count = len(self.attributes[0].levels)
        rows = bucket(count, smallest=1024, per_doubling=1 if count <= 2**14 else 4)
        below = np.zeros((columns, cuts, rows // 32), np.uint32)
        for column, (attribute, edges) in enumerate(zip(self.attributes, self.edges, strict=True)):
            # As unsigned numbers, missing cells and padding are below no edge.
            levels = pad_to(attribute.levels, rows, value=-1).view(np.uint16)
            below[column, : len(edges)] = _packed(levels[None, :] < edges.astype(np.uint16)[:, None])
            below[column, len(edges) :] = below[column, len(edges) - 1]
        return RowIndex(below, _packed(np.arange(rows) < count))  # type: ignore[arg-type]


def _packed(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, axis=-1, bitorder="little").view("<u4")
