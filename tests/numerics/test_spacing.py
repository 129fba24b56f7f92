import numpy as np
import pytest
from scipy.stats import qmc

from manyways.numerics.spacing import even_points, farthest, hilltops


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_even_points_cover_the_cube_better_than_random_ones(size):
    draws = np.random.default_rng(0).random((9, 128, size))
    assert qmc.discrepancy(even_points(5, 128, size)) < np.median([*map(qmc.discrepancy, draws)])


def test_farthest_begins_with_the_heaviest_and_skips_copies():
    points = np.array([[0.5], [0.0], [1.0], [1.0], [0.45]])
    assert farthest(points, 5, np.array([2, 1, 1, 1, 1.0])).tolist() == [0, 1, 2, 4]


def test_hilltops_takes_one_point_from_each_hill():
    points = np.linspace(0, 1, 101)[:, None]
    scores = np.cos(5 * np.pi * points[:, 0]) - 0.1 * points[:, 0]
    assert hilltops(points, scores, 3).tolist() == [0, 40, 80]
