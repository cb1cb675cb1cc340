"""The GPU kernel's values, in Pallas's interpreter, and that it lowers for CUDA. Neither needs a GPU."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from evomine_kernels.dtw.fused import Tuning, fused_matrix
from evomine_kernels.dtw.pairs import as_packed
from reference import dtw as slow

if jax.__version_info__ < (0, 11, 2):
    pytest.skip("the fused kernel needs JAX 0.11.2", allow_module_level=True)
plgpu = pytest.importorskip("jax.experimental.pallas.mosaic_gpu")

X_LENGTHS, Y_LENGTHS = np.array([13, 4, 1]), np.array([11, 13, 12, 13])
CASES = [(None, None, 1), (None, 0, 1), (0.5, None, 1), (0.5, 1, 2)]


def fused(X, Y, gamma, radius, y_lengths=Y_LENGTHS, **options):
    band = None if radius is None else jnp.int32(radius)
    return fused_matrix(as_packed(X, X_LENGTHS), as_packed(Y, y_lengths), gamma, band, None, **options)


@pytest.mark.parametrize(("gamma", "radius", "channels"), CASES)
def test_values_equal_the_twin(rng, gamma, radius, channels):
    X, Y = rng.normal(size=(3, 13, channels)), rng.normal(size=(4, 13, channels))
    y_lengths = Y_LENGTHS if radius is not None else np.array([1, 13, 2, 7])
    found = fused(X, Y, gamma, radius, y_lengths, tuning=Tuning(4, 2), interpret=plgpu.InterpretGPUParams())
    cut = ([series[:n] for series, n in zip(*side, strict=True)] for side in ((X, X_LENGTHS), (Y, y_lengths)))
    np.testing.assert_allclose(found, slow.matrix(*cut, radius, gamma), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("gamma", "radius", "channels"), CASES[::3])
def test_it_lowers_for_cuda(gamma, radius, channels):
    with jax.enable_x64(True):
        traced = jax.jit(partial(fused, gamma=gamma, radius=radius)).trace(
            np.zeros((3, 600, channels)), np.zeros((4, 600, channels))
        )
        assert "mosaic_gpu" in traced.lower(lowering_platforms=("cuda",)).as_text()
