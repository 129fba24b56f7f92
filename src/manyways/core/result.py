"""What a trial gave."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    """A reward, or with targets what was `reached` and at what `cost`. `info` is free JSON."""

    reward: float | None = None
    reached: Any = None
    cost: float | None = None
    info: Any = None
