"""The calls into the kernels that change the state, and the loop that does their chores."""

from manyways.searches.mixture import allocation, births, gating, scouting, survey, tracking
from manyways.searches.mixture.climbing import climb
from manyways.searches.mixture.state import SCOUTS, State

_CHORES = {
    allocation.RESPOND: tracking.respond,
    allocation.PROMOTE: births.promote,
    allocation.SURVEY: survey.survey,
    allocation.PLAN: scouting.plan,
}


def attend(state: State) -> None:
    """Do whatever the review asks for, until it has shared out the next trials."""
    while True:
        job = allocation.review(
            state.status, state.components, state.means, state.anchors, state.factors
        )
        if job == allocation.DONE:
            return
        if job > SCOUTS:
            take_step(state, job)
            if state.space.n_context:
                gating.tend(state, job)
        elif job in _CHORES:
            _CHORES[job](state)


def take_step(state: State, slot: int) -> None:
    """Step one component with its fresh rows."""
    climb(
        state.status,
        state.components,
        state.means,
        state.anchors,
        state.paths,
        state.factors,
        state.curvatures,
        state.levels,
        state.gates,
        state.log,
        state.degrees,
        state.space.steps,
        slot,
    )
