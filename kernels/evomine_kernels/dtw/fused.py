"""Launches the fused GPU kernel of `strips` over a matrix of pairs, where the card and JAX allow it."""

import os
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.custom_batching import sequential_vmap
from jaxtyping import Array, Float, Int32

from evomine_kernels.dtw.pairs import column_spans, in_blocks
from evomine_kernels.dtw.scaling import Packed, in_user_units, pair_scale

LANES = 128
_MOST_CHANNELS = 16
_EDGE_BYTES = 2**31


class Tuning(NamedTuple):
    strip_floats: int  # rows × channels of x that a lane keeps in registers
    blocks: int = 132 * 8  # eight for each of an H100's multiprocessors

    @staticmethod
    def best(rows: int, *, soft: bool, banded: bool) -> "Tuning":
        """From `scripts/gpu_check.py --sweep`. A tall strip saves memory traffic, but overhangs a band's edges."""
        return Tuning(16 if soft or banded else 64 if rows >= 256 else 32)


def can_fuse(channels: int) -> bool:
    """Only on the kind of card where the kernel has passed its checks. EVOMINE_FUSED_DTW=0 turns it off."""
    return (
        jax.default_backend() == "gpu"
        and all(getattr(card, "compute_capability", None) == "9.0" for card in jax.local_devices())
        and jax.__version_info__ >= (0, 11, 2)
        and find_spec("absl") is not None
        and channels <= _MOST_CHANNELS
        and os.environ.get("EVOMINE_FUSED_DTW") != "0"
    )


def fused_matrix(
    xs: Packed,
    ys: Packed,
    gamma: Float[Array, ""] | None,
    radius: Int32[Array, ""] | None,
    wanted: Int32[Array, "x 2"] | None,
    tuning: Tuning | None = None,
    **launch: Any,
) -> Float[Array, "x y"]:
    from jax.experimental.pallas import mosaic_gpu as plgpu

    from evomine_kernels.dtw.strips import Operands, sweep_pairs

    (x_count, rows, channels), (y_count, columns, _) = xs.shape.shape, ys.shape.shape
    lanes = jax.tree.map(lambda a: in_blocks(a, LANES).reshape(-1, *a.shape[1:]), ys)
    scale = jax.vmap(pair_scale, in_axes=(0, None, None))(xs, lanes, gamma)
    y_lengths = lanes.length.reshape(-1, LANES)
    groups = len(y_lengths)
    factors = jnp.concatenate([scale.x_gain[:, None], scale.y_gain[:, None], scale.y_shift.swapaxes(1, 2)], axis=1)
    operands = Operands(
        x=xs.shape,
        x_length=xs.length,
        # The kernel reads one column ahead.
        y=jnp.pad(lanes.shape, ((0, 0), (0, 1), (0, 0))).reshape(groups, LANES, -1, channels).transpose(0, 2, 3, 1),
        y_length=y_lengths,
        y_limits=jnp.stack([y_lengths.min(axis=1), y_lengths.max(axis=1)], axis=1),
        factors=factors.reshape(x_count, -1, groups, LANES),
        spans=column_spans(xs, ys, wanted).astype(jnp.int32),
        radius=jnp.full(1, 0 if radius is None else radius, jnp.int32),
    )
    tuning = tuning or Tuning.best(rows, soft=gamma is not None, banded=radius is not None)
    blocks = max(1, min(tuning.blocks, x_count * groups, _EDGE_BYTES // (4 * LANES * (columns + 1))))
    strip = max(4, tuning.strip_floats // channels)
    kernel = plgpu.kernel(
        partial(sweep_pairs, strip=strip, soft=gamma is not None, banded=radius is not None),
        out_type=[
            jax.ShapeDtypeStruct((x_count, groups, LANES), jnp.float32),
            jax.ShapeDtypeStruct((blocks, columns + 1, LANES), jnp.float32),
        ],
        grid=(blocks,),
        grid_names=("block",),
        # No lane reads what another wrote, so none needs a barrier.
        compiler_params=plgpu.CompilerParams(approx_math=True, unsafe_no_auto_barriers=True),
        **launch,
    )
    costs = sequential_vmap(lambda arrays: kernel(*arrays)[0])(operands)
    return in_user_units(costs.reshape(x_count, -1), scale.unit, soft=gamma is not None)[:, :y_count]
