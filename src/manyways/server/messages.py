"""The bodies of requests and answers. The OpenAPI description is made from these."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

ByName = dict[str, float | list[float]]
Values = ByName | list[float]
_Key = Annotated[str, Meta(min_length=1)]


class Request(Struct, forbid_unknown_fields=True):
    """A misspelt field is refused, as it would otherwise be lost."""


class Ask(Request):
    """The context by name or in order, or "choose". The same `key` gives the same trial."""

    context: Values | Literal["choose"] | None = None
    key: _Key | None = None


class Tell(Request):
    """A reward, or with targets `reached` and any `cost`. `params` and `context`: what ran."""

    id: int
    reward: float | None = None
    reached: Values | None = None
    cost: float | None = None
    info: Any = None
    params: Values | None = None
    context: Values | None = None


class Fail(Request):
    """A trial whose parameters are bad. `params` and `context` are what ran, if not as asked."""

    id: int
    reason: str = ""
    params: Values | None = None
    context: Values | None = None


class Discard(Request):
    """A trial that says nothing."""

    id: int
    reason: str = ""


class Trial(Struct):
    """Parameters to try in a context, and a seed for the rollout's own randomness."""

    id: int
    params: ByName
    context: ByName
    seed: int


class Receipt(Struct):
    """The trial is in this state, on disk."""

    id: int
    state: Literal["told", "failed", "discarded"]


class Status(Struct):
    """The number of trials in each state. `events` grows with every change."""

    search: str
    seed: int
    budget: int | None
    trials: int
    told: int
    failed: int
    discarded: int
    pending: int
    added: int
    finished: int
    events: int


class Optimum(Struct):
    """One way to do the task, with its predicted reward and the standard error of that."""

    label: int
    params: ByName
    reward: float
    reward_std: float
    weight: float


class Refusal(Struct):
    """What was wrong, and the cure. The study is as it was."""

    error: str
