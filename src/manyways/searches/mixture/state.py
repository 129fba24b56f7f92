"""What `Mixture` remembers: a table of components, their arrays, and a log of recent trials."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyways.core.rows import NOTE, POINT, row_width
from manyways.core.space import Space
from manyways.core.values import Array, Indices
from manyways.searches.mixture import basis

Table = NDArray[np.void]
Record = Any  # one row of a table, whose fields are read and written by name

# The stages of a component. Slot 0 holds the scouts, which look for new peaks.
FREE, QUEUED, PROBING, TESTING, CLIMBING, RESTING = range(6)
SCOUTS, NOBODY = 0, -1
# Why a climb began: from a good scout, in far country, or to better a known peak.
QUICK, FAR, DEEP = range(3)

# The roles of a trial. The codes are odd enough to tell our notes from another search's.
SAMPLE, CENTRE, PROBE, VALLEY, REPEAT, SCOUT, SEED = range(770_001, 770_008)
# A note holds the role, the component's label, its slot (negative once listed) and one detail.
ROLE, LABEL, SLOT, DETAIL = range(NOTE, NOTE + 4)
# In the log, the detail gives way to the serial number of the same component's previous row.
PREVIOUS = DETAIL

UNFITTED = 0.5  # the roughness of a component that has tried no quadratic
MOST_ROWS = 1024  # in a component's window
LOG_FLOATS = 2**20  # bounds the log, and so the cost of a snapshot

STATUS = np.dtype(
    [
        ("seed", "i8"),
        ("seen", "i8"),  # rows logged so far, and so the next serial number
        ("now", "f8"),  # the latest tick
        ("crowd", "f8"),  # how many trials are usually in flight
        ("used", "i8"),  # no slot from here on was ever taken
        ("leader", "i8"),  # the slot of the best component
        ("labels", "i8"),  # the next label to give
        ("background", "f8"),  # the reward away from the peaks
        ("relief", "f8"),  # how far the leader stands above it
        ("failures", "i8"),
        ("upstart", "i8"),  # the serial number of a stray trial that beat the leader
        ("plan_start", "i8"),  # the id of the trial that takes the scouts' first planned point
        ("plan_end", "i8"),
        ("plan_failures", "i8"),  # the plan is renewed once this many trials have failed
        ("surveys", "i8"),
        ("finds", "i8"),  # peaks as good as any that were listed since the last survey
        ("credit", "f8", 3),  # trials owed to each kind of climb
        ("changed_at", "f8"),  # the tick of the last sudden change
        ("watch_at", "i8"),  # the id of the next trial that repeats an old one
        ("watched", "i8"),  # the slot whose trial it repeats
        ("repeats", "i8"),
        ("matches", "i8"),  # how many repeats in a row gave the very same reward
        ("mismatches", "i8"),  # how many in all did not
        ("noise", "f8"),
        ("exact", "?"),  # a point gives the same reward each time, bar sudden changes
        ("doubting", "?"),  # the last repeat differed, and the next will tell why
        ("changed", "?"),  # a change awaits its response
        ("may_drift", "?"),
        ("drifts", "?"),  # drift was declared, or a sudden change has been seen
    ],
    align=True,
)

COMPONENT = np.dtype(
    [
        ("stage", "i8"),
        ("reward", "f8"),  # at its anchor, averaged over contexts
        ("error", "f8"),  # of that reward
        ("tick", "f8"),  # when that reward held
        ("trend", "f8"),  # its change with each tick
        ("span", "f8"),  # the ticks over which that trend was measured
        ("label", "i8"),
        ("kind", "i8"),
        ("share", "f8"),  # of the trials
        ("next", "i8"),  # the next slot that is at work
        ("last", "i8"),  # the serial number of its newest row
        ("count", "i8"),  # rows received
        ("since", "i8"),  # the count when the rewards last changed suddenly
        ("fresh", "i8"),  # rows received since its last step
        ("lag", "f8"),  # how many of its rows are usually in flight
        ("population", "i8"),  # the fewest rows that make a step
        ("memory", "f8"),  # how many rows its fits reach back
        ("generation", "i8"),
        ("idle", "i8"),  # steps since it last improved
        ("calm", "i8"),  # steps in a row whose rewards differed by little more than noise
        ("peaked", "i8"),  # steps in a row that showed a peak, or if negative showed none
        ("fit_at", "i8"),  # the count at which a quadratic is next tried
        ("misfits", "i8"),  # how many in a row were of no use
        ("held", "i8"),  # the count up to which an inherited anchor is surer than its own mean
        ("gate_at", "i8"),  # the count at which its gate is next set
        ("size", "f8"),  # root-mean-square standard deviation
        ("widest", "f8"),
        ("noise", "f8"),  # of its own rewards, or 0 until that is measured
        ("potential", "f8"),  # how much more it may gain
        ("roughness", "f8"),  # the variance that its last quadratic missed, over what it explained
        ("fallen", "f8"),  # its reward just after the last sudden change
        ("sharpness", "f8"),  # minus the reward's second derivative, along a typical direction
        ("bar", "f8"),  # while it climbs, it is tested only against peaks that are above this
        ("attempts", "i8"),  # climbs that set out to better it
        ("neighbour", "i8"),  # the slot against which it is tested for a valley
        ("isolation", "f8"),  # the squared distance to that neighbour
        ("foot", "f8"),  # the rewards at the two ends when the test began, the lower first
        ("head", "f8"),
        ("tests", "i8"),  # points tried in that test
        ("test_at", "i8"),  # the generation of the next test
        ("valley", "?"),  # the test has found one
        ("centre_due", "?"),
        ("stepped", "?"),  # it has taken a step that the archive has yet to review
        ("trusted", "?"),  # that step followed a quadratic
        ("arrived", "?"),  # whose top lay among the samples
        ("modelled", "?"),  # its curvature comes from a quadratic
        ("ripe", "?"),  # it has converged as far as is worthwhile
        ("polished", "?"),  # it has been given trials to converge, however far behind it is
        ("listed", "?"),  # it is known to be a peak of its own
    ],
    align=True,
)

# The arrays that have a first axis of slots, beside the table of components.
ARRAYS = ("means", "anchors", "paths", "factors", "curvatures", "levels", "gates", "former")


@dataclass
class State:
    """Arrays with a first axis of slots grow together. Polynomials are in the context."""

    space: Space
    degrees: Array  # of each term of a polynomial
    powers: Indices  # of each context entry in each term of a polynomial
    status: Table  # one record
    components: Table
    means: Array  # polynomials: the centres of sampling
    anchors: Array  # polynomials: what is recommended
    paths: Array  # recent steps of the mean, whitened
    factors: Array  # lower Cholesky factors of the sampling covariances
    curvatures: Array
    levels: Array  # polynomials: the rewards at the anchors
    gates: Array  # polynomials: 0 or more where the component applies
    former: Array  # the anchors before the last sudden change, or NaN
    plan: Array  # points for the scouts
    log: Array  # a ring of rows, each followed by its context's features, less the constant
    spare_rows: int = 0  # that can be logged before the log must grow

    def points_of(self, rows: Array) -> Array:
        """Return the points of logged rows."""
        return rows[..., POINT : POINT + self.space.n_params]

    def contexts_of(self, rows: Array) -> Array:
        """Return the contexts of logged rows."""
        return rows[..., POINT + self.space.n_params :][..., : self.space.n_context]

    def features_of(self, rows: Array) -> Array:
        """Return the context features of rows that end in them, with the constant."""
        first = rows.shape[1] - len(self.powers) + 1
        return np.column_stack([np.ones(len(rows)), rows[:, first:]])

    def reserve_log(self, rows: int) -> None:
        """Lengthen the log for that many more rows, until it is long enough to be a ring."""
        self.spare_rows -= rows
        if self.spare_rows < 0:
            longest = max(LOG_FLOATS // self.log.shape[1], MOST_ROWS)
            needed = int(self.status["seen"][0]) + rows
            length = min(max(2 * needed, len(self.log)), longest)
            self.log = _lengthened(self.log, length)
            self.spare_rows = length - needed if length < longest else 2**62

    def recent(self, most: int) -> Array:
        """Return up to `most` of the newest rows of the log, oldest first."""
        seen = self.status["seen"][0]
        return self.log[np.arange(seen - min(most, seen, len(self.log)), seen) % len(self.log)]

    def live(self) -> Indices:
        """Return the slots of the components that have begun to climb."""
        return np.flatnonzero(self.components["stage"] > QUEUED)

    def peaks(self) -> Indices:
        """Return the slots of the listed components, best first."""
        slots = self.live()
        slots = slots[self.components["listed"][slots]]
        return slots[np.argsort(-self.components["reward"][slots], kind="stable")]

    def generator(self, purpose: int) -> np.random.Generator:
        """Return random numbers for a chore that is done at this point of the study."""
        return np.random.default_rng([self.status["seed"][0], purpose, self.status["seen"][0]])

    def double_slots(self) -> None:
        """Make room for as many components again."""
        for name in ("components", *ARRAYS):
            array = getattr(self, name)
            setattr(self, name, _lengthened(array, 2 * len(array)))


def empty_state(space: Space, seed: int) -> State:
    """Return a state that has scouts, and no component yet."""
    powers = basis.powers_for(space)
    slots, terms, size = 2, len(powers), space.n_params
    state = State(
        space=space,
        degrees=powers.sum(axis=1, dtype=float),
        powers=powers,
        status=np.zeros(1, STATUS),
        components=np.zeros(slots, COMPONENT),
        means=np.zeros((slots, terms, size)),
        anchors=np.zeros((slots, terms, size)),
        paths=np.zeros((slots, size)),
        factors=np.zeros((slots, size, size)),
        curvatures=np.zeros((slots, size, size)),
        levels=np.zeros((slots, terms)),
        gates=np.zeros((slots, terms)),
        former=np.zeros((slots, size)),
        plan=np.zeros((0, size)),
        log=np.zeros((1, row_width(space) + terms - 1)),
    )
    status, scouts = state.status[0], state.components[SCOUTS]
    status["seed"], status["used"], status["upstart"] = seed % 2**63, 1, NOBODY
    status["exact"] = space.n_context == 0
    status["may_drift"], status["drifts"] = space.drift is not False, space.drift is True
    scouts["stage"], scouts["last"], scouts["label"] = QUEUED, NOBODY, NOBODY
    return state


def _lengthened(array: NDArray[Any], length: int) -> NDArray[Any]:
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
