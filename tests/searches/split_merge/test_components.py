import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyways.searches.split_merge.components import Component, merge, split

# Steps can be called only from compiled code.
halves_of = numba.njit(lambda whole: split(whole))
merged = numba.njit(lambda a, b: merge(a, b))


@st.composite
def components(draw):
    rng, size = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(1, 6))
    root = rng.normal(size=(size, size))
    return Component(rng.uniform(0.01, 1), rng.normal(size=size), root @ root.T + np.eye(size))


@given(components())
def test_merging_the_halves_of_a_split_restores_the_component(component):
    for restored, original in zip(merged(*halves_of(component)), component, strict=True):
        assert restored == pytest.approx(original)


def test_a_split_follows_the_principal_axis():
    left, right = halves_of(Component(1.0, np.zeros(2), np.diag([1.0, 4.0])))
    assert np.abs(left.mean) == pytest.approx([0, np.sqrt(3)])
    assert right.mean == pytest.approx(-left.mean)
    assert left.covariance == pytest.approx(np.eye(2))


def test_a_merge_has_the_moments_of_the_pooled_samples():
    points = np.random.default_rng(0).normal(size=(30, 2)) + np.arange(30)[:, None]
    parts = [
        Component(len(own) / 30, own.mean(axis=0), np.ascontiguousarray(np.cov(own.T, bias=True)))
        for own in (points[:10], points[10:])
    ]
    both = merged(*parts)
    assert both.mean == pytest.approx(points.mean(axis=0))
    assert both.covariance == pytest.approx(np.cov(points.T, bias=True))
