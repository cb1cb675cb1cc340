import numpy as np
import pytest

import evomine as em
from reference import dtw as slow


def bumps(rng, count=12):
    """A bump at varying places, which a plain mean would flatten."""
    return [
        np.exp(-(((np.linspace(0, 1, rng.integers(24, 33)) - rng.uniform(0.3, 0.7)) / 0.1) ** 2)) for _ in range(count)
    ]


@pytest.mark.parametrize("method", ["dba", "soft", "paper"])
def test_the_average_keeps_the_shape_in_any_units(rng, method):
    X = bumps(rng)
    average = em.barycenter(X, method=method, gamma=0.01)
    assert average.shape == (round(np.mean([len(x) for x in X])),)
    assert average.max() > 0.85
    assert slow.matrix([average], X).mean() < 0.3
    np.testing.assert_allclose(
        (em.barycenter([1e9 + 1e3 * x for x in X], method=method, gamma=1e4) - 1e9) / 1e3, average, atol=0.03
    )


@pytest.mark.parametrize("method", ["dba", "paper"])
def test_copies_average_to_themselves_and_length_is_kept(rng, method):
    x = rng.normal(size=(20, 2))
    np.testing.assert_allclose(em.barycenter([x, x, x], method=method), x)
    assert em.barycenter([x], method=method, length=9).shape == (9, 2)


@pytest.mark.parametrize("radius", [None, 1])
def test_one_step_of_dba_is_the_mean_of_what_is_aligned(rng, radius):
    X, start = [rng.normal(size=rng.integers(20, 30)) for _ in range(40)], rng.normal(size=25)
    aligned = np.array([(i, x[j]) for x in X for i, j in em.dtw_path(start, x, radius=radius)[0]])
    expected = [aligned[aligned[:, 0] == i, 1].mean() for i in range(25)]
    np.testing.assert_allclose(em.barycenter(X, init=start, iterations=1, radius=radius), expected)


def test_dba_and_the_soft_average_do_as_well_as_tslearns(rng):
    theirs = pytest.importorskip("tslearn.barycenters")
    X = rng.normal(size=(12, 30)).cumsum(axis=1)
    their_dba = theirs.dtw_barycenter_averaging_petitjean(X, init_barycenter=X[0][:, None], max_iter=50, tol=1e-9)
    np.testing.assert_allclose(em.barycenter(X, init=X[0]), their_dba[:, 0], atol=1e-4)
    start = X.mean(axis=0)
    ours, their_soft = em.barycenter(X, method="soft", init=start), theirs.softdtw_barycenter(X, init=start[:, None])
    assert slow.matrix([ours], X, gamma=1.0).sum() <= 1.02 * slow.matrix([their_soft], X, gamma=1.0).sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "mean"}, "method must"), ({"length": 0}, "length must"), ({"method": "paper"}, "its limit is 300")],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(em.InputError, match=message):
        em.barycenter(np.zeros((301, 2)), **options)
