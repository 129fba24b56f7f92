"""Movements with known forms."""

import numpy as np
from scipy.spatial.transform import Rotation

from manyways import Trajectory

TIME = np.linspace(0, 2, 201)


def minimum_jerk(share):
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def curve(time):
    return np.c_[minimum_jerk(time / 2), 0.2 * np.sin(np.pi * time / 2) ** 2 - 0.3]


def twist(time):
    share = minimum_jerk(time / 2)
    return Rotation.from_euler("zyx", np.c_[2.5 * share, 0.4 + 0.6 * np.sin(3 * share), -share])


def pose_demo():
    return Trajectory(TIME, curve(TIME), twist(TIME), names=["x", "y"])


def angle_between(one, other):
    return np.max((one * other.inv()).magnitude())
