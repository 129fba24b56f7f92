"""What a trial gave."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Result:
    """A reward, or with targets what was `reached` and at what `cost`. `info` is free JSON."""

    reward: float | None = None
    reached: Any = None
    cost: float | None = None
    info: Any = None


@dataclass(frozen=True)
class PastTrial:
    """A trial that was run elsewhere, for `Study.add_many`.

    One whose `key` the study already holds is skipped. `where` begins any error about it.
    """

    params: Any
    result: float | Result | None = None
    context: Any = None
    time: Any = None
    state: Literal["told", "failed", "discarded"] = "told"
    reason: str = ""
    key: str | None = None
    where: str = ""
