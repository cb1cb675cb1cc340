import jax
import numpy as np
import pytest

from evomine import kernels
from evomine_kernels.rule_counts import short_rule_counts
from reference import rules as slow_rules
from reference import scorers as slow


@pytest.mark.parametrize("count", [1, 32, 70])
def test_counts_equal_their_twin(rng, count):
    levels = rng.integers(-1, 6, (70, 4))
    roles, low, high = rng.integers(0, 3, (60, 4)), rng.integers(-1, 4, (60, 4)), rng.integers(2, 8, (60, 4))
    found = kernels.rule_counts(kernels.index_rows(levels, 6, count), roles, low, high)
    expected = [slow.rule_counts(levels[:count], *rule) for rule in zip(roles, low, high, strict=True)]
    np.testing.assert_array_equal(np.column_stack(found), expected)


def test_short_rules_equal_their_twin(rng):
    levels, columns = rng.integers(-1, 6, (70, 4)), np.c_[rng.integers(0, 4, (60, 2)), rng.integers(-1, 4, 60)]
    low, high = rng.integers(-1, 4, (60, 3)), rng.integers(3, 8, (60, 3))
    index = kernels.index_rows(levels, 6, 66)
    found = jax.jit(short_rule_counts)(
        index, np.bitwise_count(index.below).sum(axis=2, dtype=np.int32), columns, low, high
    )
    expected = [slow_rules.short_rule_counts(levels[:66], *rule) for rule in zip(columns, low, high, strict=True)]
    np.testing.assert_array_equal(np.column_stack(jax.tree.leaves(found)), expected)


def test_coverage_counts_a_row_once():
    index = kernels.index_rows(np.array([[0, 0], [1, 1], [2, 2], [3, 0]]), 4)
    roles, low, high = np.array([[1, 2], [1, 2]]), np.array([[0, 0], [1, 1]]), np.array([[1, 1], [3, 2]])
    assert kernels.covered_rows(index, roles, low, high) == 3


def test_counts_can_be_mapped_over_tables(rng):
    levels, rule = rng.integers(0, 4, (3, 40, 2)), (np.array([[1, 2]]), np.array([[0, 1]]), np.array([[1, 3]]))
    found = jax.jit(jax.vmap(lambda table: kernels.rule_counts(kernels.index_rows(table, 4), *rule)))(levels)
    np.testing.assert_array_equal(
        np.hstack(found), [slow.rule_counts(table, *(gene[0] for gene in rule)) for table in levels]
    )
