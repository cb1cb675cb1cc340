import jax
import numpy as np
import pytest

from evomine_kernels.frame_warps import shifted_distances
from reference.classify import rigid_and_elastic


@pytest.mark.parametrize("channels", [2, 9])
def test_shifted_distances_equal_their_twin_and_ignore_padding(rng, channels):
    queries, stored = rng.normal(size=(8, channels, 9, 3)), rng.normal(size=(8, channels, 4))
    for frames in (1, 6):
        found = jax.jit(shifted_distances)(queries, stored, frames, 0.4)
        for i, j in np.ndindex(3, 4):
            expected = rigid_and_elastic(queries[:frames, :, :, i].transpose(2, 0, 1), stored[:frames, :, j], 0.4)
            np.testing.assert_allclose(np.asarray(found)[:, i, j], expected, rtol=1e-5)
