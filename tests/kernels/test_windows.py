import jax
import numpy as np
import pytest

from evomine_kernels.dtw import banded
from evomine_kernels.frames import resampled, running_sums
from reference import dtw as slow


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(("channels", "radius"), [(1, 0), (1, 2), (2, 9)])
def test_banded_dtw_of_every_pair_equals_the_twin(rng, monkeypatch, compiled, channels, radius):
    monkeypatch.setattr(banded, "_PAIRS_IN_CACHE", 8)
    xs = rng.normal(size=(5, 1, channels, 6)).astype(np.float32)
    ys = rng.normal(size=(1, 4, channels, 6)).astype(np.float32)
    kernel = jax.jit(banded.banded_dtw, static_argnums=2) if compiled else banded.banded_dtw
    expected = slow.matrix(xs[:, 0].mT, ys[0].mT, radius)
    np.testing.assert_allclose(kernel(xs, ys, radius), np.square(expected), rtol=1e-5)


def test_frames_may_begin_and_end_inside_samples(rng):
    values = rng.normal(size=(2, 3, 30))
    starts = rng.integers(0, 100, (2, 4))
    widths = rng.integers(1, 40, (2, 4))
    found = resampled(running_sums(values), starts / 10, 5 * widths / 10, 5)
    tenths = values.repeat(10, axis=-1)
    for row, stretch in np.ndindex(2, 4):
        own = tenths[row, :, starts[row, stretch] :][:, : 5 * widths[row, stretch]]
        np.testing.assert_allclose(found[row, stretch], own.reshape(3, 5, -1).mean(axis=-1), atol=1e-9)
