"""Groups similar segments, and gives each group one shape."""

import numpy as np
from jaxtyping import Float64, Int
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from evomine.data.collection import Collection
from evomine.distance.averages import medoid_average

Members = Int[np.ndarray, " members"]

# The thesis's average takes time cubic in its members, so only the most central take part.
_MOST_AVERAGED = 16


def complete_linkage(similarities: Float64[np.ndarray, "segments segments"], threshold: float) -> list[Members]:
    """Clusters in which every two members are at least `threshold` similar, each with its most central first."""
    if len(similarities) < 2:
        return []
    labels = fcluster(linkage(1 - squareform(similarities, checks=False), "complete"), 1 - threshold, "distance")
    clusters = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels)[1:-1]))
    return [
        members[np.argsort(-similarities[np.ix_(members, members)].sum(axis=1), kind="stable")] for members in clusters
    ]


def representative(members: Collection) -> Float64[np.ndarray, " time"]:
    """The average shape, about level 0. The members come most central first."""
    central = [members[index] for index in range(min(len(members), _MOST_AVERAGED))]
    return medoid_average([member - member.mean() for member in central])[:, 0]
