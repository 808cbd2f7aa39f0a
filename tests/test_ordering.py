import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator.ordering import counted, distinct, stable_order

VALUES = [
    np.array([0, 1, 2**21 - 1]),
    np.array([0, 2**21, 7], np.int32),
    np.array([-(2**63), 2**63 - 1, 0]),
    np.array([2**64 - 1, 0, 5], np.uint64),
    np.array([0, 1, 4096], np.float32),
    np.array([0.5, 0.25, 3.0]),
    np.array([np.nan, -0.0, 0.0, np.inf, -np.inf]),
    np.array([True, False]),
]


@given(st.lists(st.sampled_from(VALUES), min_size=1, max_size=3), st.sampled_from([0, 9, 2500]))
def test_the_order_is_that_of_lexsort(choices, size):
    random = np.random.default_rng(0)
    keys = [random.choice(values, size) for values in choices]
    assert np.array_equal(stable_order(*keys), np.lexsort(keys[::-1]))


@given(st.lists(st.integers(-3, 3)))
def test_distinct_values_are_those_of_unique(values):
    assert distinct(np.array(values, np.int64)).tolist() == sorted(set(values))


@pytest.mark.parametrize("values", [*VALUES, np.int16([-(2**15), -900, 32]), np.array([-(2**63), 7, 9]), [4]])
def test_counting_agrees_with_unique(values):
    drawn = np.random.default_rng(0).choice(values, 2500)
    for ours, theirs in zip(counted(drawn), np.unique(drawn, False, True, True), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
