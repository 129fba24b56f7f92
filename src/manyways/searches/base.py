"""What a search must provide, and what it is given."""

from typing import Protocol, TypeVar

from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.core.values import Array
from manyways.policies.model import Model

State = TypeVar("State")
# Points (n × n_params, within the unit cube), and notes (n × NOTE_SIZE) or None.
Proposal = tuple[Array, Array | None]


class Pending(Protocol):
    """Where the study stands at an ask. A pending trial may never come back."""

    # The id, and so the tick, of the first trial being asked for.
    next_id: int
    # Key the randomness of row i by `key + i`. It equals `next_id`, except that it gains high
    # bits when a proposal is drawn again, as after the user's check has refused one.
    key: int

    def __len__(self) -> int:
        """Return how many trials are asked and unfinished."""

    def latest(self, most: int) -> Rows:
        """Return up to `most` of the newest unfinished trials, oldest first."""


class Search(Protocol[State]):
    """Frozen settings, and four functions over a state.

    A search may also have `choose_contexts(state, n, pending)`, which returns the n × n_context
    contexts that it would learn most from. Without it, the study draws them uniformly.

    A study file keeps snapshots of the built-in searches' states. Each is of the class that
    `start` is annotated to return: a dataclass of typed arrays, numbers, lists, the `Space`, and
    more such dataclasses.
    """

    def start(self, space: Space, seed: int) -> State:
        """Return the state before any trial."""

    def propose(self, state: State, contexts: Array, pending: Pending) -> Proposal:
        """Return a point for each row of `contexts`, and leave `state` as it was.

        A study is resumed by repeating only its updates. So whatever a search must remember of
        a proposal goes in its note, which comes back with the result.
        """

    def update(self, state: State, results: Rows) -> None:
        """Learn in place from one or more finished trials, in any order, whoever proposed them.

        After a correction the state is started afresh and given all results at once, so a note
        may speak of a state that no longer arises.
        """

    def policy(self, state: State) -> Model:
        """Return what has been learned, given at least one success. `state` is a copy."""
