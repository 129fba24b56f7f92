"""Where in the space of contexts a component applies."""

from manyways.searches.mixture.state import State


def set_gate(state: State, slot: int) -> None:
    """Open the gate where the component's peak stands out."""
