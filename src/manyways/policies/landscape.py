"""The model kind of `Surrogate` and `BOCPS`: a Gaussian process, and where its summits lie."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from manyways.core.values import Array
from manyways.numerics.ascent import Spots, climb
from manyways.numerics.process import Process, condition, no_process
from manyways.numerics.prospect import Prospect
from manyways.numerics.threads import one_thread
from manyways.numerics.warps import RewardWarp
from manyways.policies.model import Model, Way
from manyways.policies.terrain import EXACT, RIDGE_STEP, RIDGE_STEPS, Terrain, first_arrivals

NEAR_ANCHORS = 3  # the surveyed contexts whose ways are followed to the one asked for
CLEAR_DROP, MOST_DROP = 30.0, 0.08  # for curvature: in deviations, and as a share of the depth
RIDGE_LABELS = 1000  # further points on a ridge add multiples of this to its label
# Limits on a file, which bound the time and memory that loading it takes.
MOST_TRIALS, MOST_OUTPUTS, MOST_LANDMARKS = 1000, 64, 1000


@dataclass(frozen=True)
class Surfaces:
    """What defines a `Process`."""

    inputs: Array
    values: Array
    noise: Array
    rates: Array
    bends: Array
    slides: Array
    textures: Array

    @classmethod
    def of(cls, process: Process) -> "Surfaces":
        return cls(*process[: len(fields(cls))])

    @one_thread()
    def process(self) -> Process:
        return condition(*(getattr(self, field.name) for field in fields(self)))

    def validate(self, outputs: int, n_params: int, size: int, n_clock: int) -> None:
        """Raise ValueError unless these are `outputs` surfaces over `size` inputs."""
        n = len(np.atleast_1d(self.inputs))
        _require(0 < n <= MOST_TRIALS and outputs <= MOST_OUTPUTS, "a surface's size")
        per_output = [(n,), (n,), (size,), (size,), (n_params, size - n_params), (2,)]
        shapes = [(n, size), *((outputs, *shape) for shape in per_output)]
        for field, shape in zip(fields(self), shapes, strict=True):
            _require(getattr(self, field.name).shape == shape, f"the shape of {field.name}")
        bounded = size - n_clock
        _require(_within(self.inputs[:, :bounded], 0, 1), "inputs")
        _require(_within(self.inputs, -1e18, 1e18), "inputs")
        _require(_within(self.values, -1e120, 1e120), "values")
        _require(_within(self.noise, 0, 1e12), "noise")
        _require(_within(self.rates, 0, 1e9), "rates")
        _require(_within(self.bends, -20, 20) and not self.bends[:, bounded:].any(), "bends")
        _require(_within(self.slides, -20, 20), "slides")
        _require(_within(self.textures, 0, np.array([1, 1e6])), "textures")


@dataclass(frozen=True)
class Landmark:
    """One way as it was found in one of the surveyed contexts."""

    label: int
    anchor: int  # the row of that context
    point: Array
    pinned: bool = False  # the user's check refuses the summit above, so this point stands for it


class Landscape(Model, tag="landscape", frozen=True, dict=True):
    """Finds the ways in a context by climbing from those of the nearest surveyed contexts."""

    outcomes: Surfaces
    warp: RewardWarp | None  # of the reward, which is the one outcome unless there are targets
    goal_map: list[Array]  # for each target, what each input adds to its goal
    hazard: Surfaces | None
    risk_allowed: float
    fine: float
    caution: float  # the deviations by which a doubtful point is marked down
    low: Array
    high: Array
    clock: Array
    anchors: Array  # the surveyed contexts
    plains: Array  # the mean at a typical point in each
    landmarks: list[Landmark]
    error_scale: float  # by how much errors have exceeded the process's own deviations

    def ways(self, context: Array) -> list[Way]:
        summits, landmarks, plain = self._summits(context)
        rows = self._terrain.distinct(summits, plain)
        ways = [self._way(landmarks[row].label, summits.take([row]), plain) for row in rows]
        if not landmarks[rows[0]].pinned and self.caution:
            ways += self._ridge(summits.take(rows[:1]), ways, plain)
        return [ways[0], *sorted(ways[1:], key=lambda way: -way.reward)]

    def point(self, context: Array, label: int | None = None) -> Array | None:
        if label is not None and label >= RIDGE_LABELS:
            return super().point(context, label)
        summits, landmarks, plain = self._summits(context)
        if label is None:
            return summits.points[summits.scores.argmax()]
        rows = self._terrain.distinct(summits, plain)
        return next((summits.points[row] for row in rows if landmarks[row].label == label), None)

    def rewards(self, points: Array, context: Array) -> Array:
        """Return the reward predicted at each point, all in one context."""
        means = self._terrain.look(points, context).means
        return means if self.warp is None else self.warp.undo(means)

    def validate(self, n_params: int, n_context: int) -> None:
        _require(self.clock.ndim == 1 and _within(self.clock, -1e18, 1e18), "clock")
        size = n_params + n_context + len(self.clock)
        self.outcomes.validate(len(self.goal_map) + 1, n_params, size, len(self.clock))
        if self.hazard is not None:
            self.hazard.validate(1, n_params, size, len(self.clock))
        _require(all(column.shape == (size,) for column in self.goal_map), "goal_map")
        _require(self.warp is None or self.warp.unit > 0, "warp")
        _require(min(self.fine, self.caution, self.error_scale) >= 0, "a factor")
        _require(self.low.shape == self.high.shape == (n_params,), "low or high")
        _require(_within(self.low, 0, self.high) and _within(self.high, 0, 1), "low or high")
        _require(self.plains.ndim == 1 and 0 < len(self.landmarks) <= MOST_LANDMARKS, "landmarks")
        _require(self.anchors.shape == (len(self.plains), n_context), "anchors")
        _require({mark.anchor for mark in self.landmarks} == {*range(len(self.plains))}, "anchors")
        for mark in self.landmarks:
            _require(mark.point.shape == (n_params,) and _within(mark.point, 0, 1), "a landmark")
            _require(0 <= mark.label < RIDGE_LABELS, "a label")

    @cached_property
    def _terrain(self) -> Terrain:
        size = self.outcomes.inputs.shape[1]
        prospect = Prospect(
            self.outcomes.process(),
            np.array(self.goal_map).reshape(-1, size),
            no_process(size) if self.hazard is None else self.hazard.process(),
            self.risk_allowed,
            self.fine,
            daring=-self.caution,
            shyness=0.0,
        )
        return Terrain(prospect, self.low, self.high, self.clock)

    def _summits(self, context: Array) -> tuple[Spots, list[Landmark], float]:
        """Climb once for each label nearby. Return the summits, their origins and the plain."""
        near = np.square(self.anchors - context).sum(axis=1).argsort(kind="stable")[:NEAR_ANCHORS]
        by_label: dict[int, Landmark] = {}
        for anchor in near.tolist():
            for mark in self.landmarks:
                if mark.anchor == anchor:
                    by_label.setdefault(mark.label, mark)
        landmarks = list(by_label.values())
        starts = np.array([mark.point for mark in landmarks])
        pinned = np.array([[mark.pinned] for mark in landmarks])
        low, high = np.where(pinned, starts, self.low), np.where(pinned, starts, self.high)
        terrain = self._terrain
        summits = climb(terrain.prospect, terrain.inputs(starts, context), low, high, EXACT)
        rows = first_arrivals(starts, summits.points)
        return summits.take(rows), [landmarks[row] for row in rows], float(self.plains[near[0]])

    def _ridge(self, best: Spots, known: list[Way], plain: float) -> list[Way]:
        ways = []
        for steps, spot in self._terrain.ridge(best, known[0].curvature, plain).items():
            gaps = [np.linalg.norm(way.point - spot.points[0]) for way in known]
            if min(gaps) > 0.75 * RIDGE_STEP:
                label = known[0].label + RIDGE_LABELS * (steps % (2 * RIDGE_STEPS + 1))
                way = self._way(label, spot, plain)
                ways.append(way._replace(reward=min(way.reward, known[0].reward)))
        return ways

    def _way(self, label: int, summit: Spots, plain: float) -> Way:
        levels, deviation = np.array([summit.means[0], plain]), summit.deviations[0]
        if self.warp is not None:
            levels, deviation = self.warp.undo(levels), deviation * self.warp.slopes(levels)[0]
        reward, depth = float(levels[0]), float(levels[0] - levels[1])
        # A squared miss has no ripples to speak of, so with targets the closest look is truest.
        drop = 0.0 if self.warp is None else min(CLEAR_DROP * deviation, MOST_DROP * depth)
        curvature = self._terrain.curvature(summit, self.warp, drop)
        # Points that the model cannot tell from the summit, but no further out than the cube.
        values, axes = np.linalg.eigh(curvature)
        covariance = (axes * (deviation / (values + 12 * deviation + 1e-300))) @ axes.T
        tried = self.outcomes.inputs[:, : len(self.low)]
        attention = 1.0 + np.sum(np.linalg.norm(tried - summit.points, axis=1) < RIDGE_STEP)
        return Way(
            label,
            summit.points[0],
            reward,
            float(self.error_scale * deviation),
            float(attention),
            covariance,
            curvature,
            depth if depth > 0 else np.inf,
        )


def _within(values: Array, low: float | Array, high: float | Array) -> bool:
    return bool(((values >= low) & (values <= high)).all())


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} does not fit the landscape")
