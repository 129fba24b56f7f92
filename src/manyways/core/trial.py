"""A trial to run, and a batch of them."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple, overload

from manyways.core.ranges import Box
from manyways.core.values import Array, show


class Origin(NamedTuple):
    """What all the trials of one study share."""

    params: Box
    context: Box
    seed: int


class Trial:
    """Parameters to try in a context. `trial["tau"]` gives a parameter or context entry."""

    __slots__ = ("context", "id", "origin", "params")

    def __init__(self, id: int, params: Array, context: Array, origin: Origin) -> None:
        self.id = id
        self.params = params
        self.context = context
        self.origin = origin

    @property
    def seed(self) -> int:
        """A 31-bit seed for the rollout's own randomness, fixed by the study's seed and the id."""
        digest = hashlib.blake2s(b"%d trial %d" % (self.origin.seed, self.id), digest_size=4)
        return int.from_bytes(digest.digest()) >> 1

    def __getitem__(self, name: str) -> Any:
        params, context, _ = self.origin
        if name in params.places:
            return params.pick(self.params, name)
        if name in context.places:
            return context.pick(self.context, name)
        raise KeyError(f"a trial has no entry {name!r}; use {show(params.names + context.names)}")

    def to_dict(self) -> dict[str, Any]:
        """Return the trial as JSON data, with values by name."""
        return {
            "id": self.id,
            "params": self.origin.params.by_name(self.params),
            "context": self.origin.context.by_name(self.context),
            "seed": self.seed,
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trial) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        data = self.to_dict()
        context = f", context={data['context']}" if data["context"] else ""
        return f"Trial(id={self.id}, params={data['params']}{context})"


class Trials(Sequence[Trial]):
    """The trials of one `ask_many`. `params` and `contexts` have a row for each."""

    __slots__ = ("contexts", "ids", "origin", "params")

    def __init__(self, ids: range, params: Array, contexts: Array, origin: Origin) -> None:
        self.ids = ids
        self.params = params
        self.contexts = contexts
        self.origin = origin

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> "Trials": ...
    def __getitem__(self, index: int | slice) -> "Trial | Trials":
        if isinstance(index, slice):
            return Trials(self.ids[index], self.params[index], self.contexts[index], self.origin)
        return Trial(self.ids[index], self.params[index], self.contexts[index], self.origin)

    def __repr__(self) -> str:
        return f"Trials(ids={self.ids}, params=<{len(self)} × {self.origin.params.size}>)"
