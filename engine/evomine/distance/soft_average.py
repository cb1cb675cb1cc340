"""The soft-DTW barycentre (Cuturi and Blondel, 2017), by Optax's L-BFGS."""

from typing import Any

import jax
import numpy as np
import optax
from jaxtyping import Array, Float

from evomine.base.buckets import bucket, pad_to
from evomine.base.progress import progress_bar
from evomine.data.blocks.collection import Collection
from evomine.distance.paths import Samples, check_paths_exist
from evomine.distance.storage import check_memory
from evomine_kernels.dtw.matrix import soft_dtw_matrix
from evomine_kernels.dtw.region import Region

_OPTIMIZER = optax.lbfgs()
_SETTLED = 1e-4


def soft_average(
    first: Samples, members: Collection, gamma: float, region: Region, iterations: int, progress: bool
) -> Samples:
    rows, columns = (
        bucket(len(first), smallest=32, per_doubling=2),
        bucket(int(members.lengths.max()), smallest=32, per_doubling=2),
    )
    check_memory("the gradient of soft-DTW at these lengths", 12 * rows * (rows + columns), "use method='dba'")
    check_paths_exist(region, len(first), members)
    centre, scale = members.values.mean(axis=0), float(np.ptp(members.values, axis=0).max()) or 1.0
    count = bucket(len(members), smallest=4, per_doubling=2)
    series, lengths = members.padded(np.arange(len(members)), count, columns)
    weights = pad_to(np.full(len(members), 1 / len(members)), count)
    # Scaling the series by s scales soft-DTW's gamma by s².
    options = {
        "x_lengths": len(first),
        "y_lengths": lengths,
        "gamma": float(np.clip(gamma / scale / scale, 1e-20, 1e20)),
    }
    problem = jax.device_put(((series - centre) / scale, weights, options | region._asdict()))
    average = jax.device_put(pad_to((first - centre) / scale, rows))
    state = _OPTIMIZER.init(average)
    with progress_bar("Averaging", iterations, show=progress) as advance:
        for _ in range(iterations):
            average, state, change = _improve(average, state, *problem)
            if change < _SETTLED:
                break
            advance(1)
    return centre + scale * np.asarray(average, float)[: len(first)]


@jax.jit
def _improve(
    average: Float[Array, "time channels"], state: Any, series: Array, weights: Array, options: dict[str, Any]
) -> tuple[Array, Any, Array]:
    def cost(candidate: Array) -> Array:
        return (soft_dtw_matrix(candidate[None], series, **options)[0] * weights).sum()

    value, gradient = optax.value_and_grad_from_state(cost)(average, state=state)
    step, state = _OPTIMIZER.update(gradient, state, average, value=value, grad=gradient, value_fn=cost)
    return average + step, state, abs(step).max()
