"""Checks what users tell a study, and turns it into events. Nothing here changes the study."""

import json
import math
import time
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

import numpy as np

from manyways.core.encoding import array_to_lists
from manyways.core.errors import ConflictError, InputError
from manyways.core.events import Event
from manyways.core.history import FAILED, LARGEST, STATES, TOLD, History
from manyways.core.limits import MAX_TEXT
from manyways.core.problem import Problem
from manyways.core.result import PastTrial, Result
from manyways.core.values import Array, number, show

_CURE = "call fail() if the parameters caused it, or discard() if they did not"
_DAY = 86_400  # how far ahead another machine's clock or time zone may be


def read_context(problem: Problem, context: Any) -> Array | None:
    """Return one context as a row, or None where the study is to choose it."""
    box = problem.context_box
    if context is not None and not isinstance(context, str):
        return box.read(context)[None]
    if context not in (None, "choose"):
        raise InputError(f"context is {show(context)}; give numbers, or 'choose'")
    if not len(box.free):
        return box.low[None].copy()
    if context is None:
        needed = [box.names[i] for i in box.free if box.names[i] not in problem.target_box.names]
        if needed:
            raise InputError(
                f"the context is missing, and {show(needed)} cannot be made up; "
                "give it, or give 'choose' if the study may pick it"
            )
    return None


def read_contexts(problem: Problem, contexts: Any, n: int) -> Array | None:
    """Return a row for each of `n` trials, from one context for each or one for all."""
    box = problem.context_box
    if isinstance(contexts, Iterable) and not isinstance(contexts, str):
        contexts = contexts if hasattr(contexts, "keys") else list(contexts)
    is_list = isinstance(contexts, list)
    if is_list and not (len(contexts) == box.size and all(map(np.isscalar, contexts))):
        if len(contexts) != n:
            raise InputError(f"there are {len(contexts)} contexts for {n} trials; give one each")
        return np.array([box.read(context) for context in contexts]).reshape(n, box.size)
    one = read_context(problem, contexts)
    return None if one is None else one.repeat(n, axis=0)


def read_text(value: Any, what: str) -> str:
    """Return a reason or a key as text that can be stored."""
    text = str(value).encode(errors="backslashreplace").decode()
    if len(text) > MAX_TEXT:
        raise InputError(f"{what} has {len(text):,} characters; the limit is {MAX_TEXT:,}")
    return text


def read_time(value: Any, now: float) -> float:
    """Return seconds since 1970, from that, a datetime or ISO 8601 text. Naive times are local."""
    try:
        moment = value.astype("datetime64[us]").item() if type(value) is np.datetime64 else value
        if isinstance(moment, str | date):
            moment = datetime.fromisoformat(str(moment)).timestamp()
    except (ValueError, OverflowError):
        moment = value
    seconds = number(moment, "time", "give a datetime, ISO 8601 text, or seconds since 1970")
    if seconds > now + _DAY:
        raise InputError(f"time is {show(value)}, which is in the future; is it in seconds?")
    return min(seconds, now)


def set_what_ran(event: Event, problem: Problem, params: Any, context: Any) -> None:
    """Record in `event` the parameters and context that really ran, where given."""
    if params is not None:
        event.params = problem.param_box.read(params).tobytes()
    if context is not None:
        event.context = problem.context_box.read(context).tobytes()


def set_result(event: Event, history: History, result: Any, context: Array | None = None) -> None:
    """Record in `event` a number or a `Result`, for a trial that ran in `context`."""
    if not isinstance(result, Result):
        result = Result(result)
    what = f"for trial {event.trial}" if context is None else "of a past trial"
    if result.info is not None:
        event.info = _read_info(result.info)
    if not history.space.n_targets:
        if result.reached is not None or result.cost is not None:
            raise InputError("this problem has no targets; tell a reward, not reached or cost")
        event.reward = number(result.reward, f"reward {what}", _CURE)
        return

    box = history.problem.target_box
    if result.reached is None:
        raise InputError(
            f"reward {what} is {show(result.reward)}, but this problem has targets; tell what was "
            f"reached in {show(box.names)}, or {_CURE}"
        )
    try:
        reached = box.flatten(result.reached, "reached")
    except InputError as error:
        raise InputError(f"{error}. If there is no measurement {what}, {_CURE}") from None
    cost = 0.0 if result.cost is None else number(result.cost, f"cost {what}", _CURE)
    if context is None:
        ran = event.context
        context = history.contexts[event.trial] if ran is None else np.frombuffer(ran)
    misses = (reached - context[history.space.target_entries]) * history.space.target_roots
    if np.abs(misses).max() > math.sqrt(LARGEST):
        raise InputError(f"reached {what} is {show(reached)}, too large to be real; {_CURE}")
    reward = -float(misses @ misses) - cost
    if result.reward is not None and not math.isclose(
        number(result.reward, f"reward {what}"), reward, rel_tol=1e-6, abs_tol=1e-12
    ):
        raise InputError(
            f"reward {what} is {result.reward}, but reached and cost give {reward}; leave it out"
        )
    event.reward, event.reached, event.cost = reward, reached.tobytes(), cost


def as_result(reward: Any, reached: Any, cost: Any, info: Any) -> Result:
    """Join the ways in which a result can be given."""
    given = reward if isinstance(reward, Result) else Result(reward)
    extra = {"reached": reached, "cost": cost, "info": info}
    for name, value in extra.items():
        if value is None:
            extra[name] = getattr(given, name)
        elif getattr(given, name) is not None:
            raise InputError(f"{name} is given twice, in the Result and beside it; drop one")
    return Result(given.reward, **extra)


def _read_info(info: Any) -> str:
    try:
        text = json.dumps(info, default=array_to_lists, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"info is {show(info)} ({error}); use text, numbers and lists") from None
    return read_text(text, "info")


def repeats(event: Event, history: History) -> bool:
    """Say whether `event` gives a finished trial the outcome that it already has."""
    trial = event.trial
    if history.states[trial] != (FAILED if event.kind == "fail" else TOLD):
        return False
    stored = (
        (event.params, history.params[trial]),
        (event.context, history.contexts[trial]),
        (event.reached, history.outcomes[trial, :-1]),
    )
    return (
        (event.reward is None or event.reward == history.rewards[trial])
        and event.info in (None, history.infos.get(trial))
        and all(new is None or np.array_equal(np.frombuffer(new), old) for new, old in stored)
    )


def conflict(trial: int, history: History) -> ConflictError:
    """Return the error for giving a finished trial another outcome."""
    state = history.states[trial]
    outcome = STATES[state] + f" with reward {history.rewards[trial]}" * (state == TOLD)
    return ConflictError(
        f"trial {trial} is already {outcome}; call correct() to change its result"
        + ", or discard() to drop it" * (state in (TOLD, FAILED))
    )


def past_events(past: PastTrial, history: History, owner: str) -> tuple[Event, Event]:
    """Return the events that add a trial and give its outcome, still without an id."""
    problem, now = history.problem, time.time()
    params = problem.param_box.read(past.params)
    box = problem.context_box
    if past.context is None and len(box.free):
        raise InputError(f"the context is missing; give {show(box.names)} as they were")
    context = box.read(box.low if past.context is None else past.context)

    add = Event("add", 0, now, owner, params=params.tobytes(), context=context.tobytes())
    add.point = problem.param_box.to_unit(params).tobytes()
    add.key = None if past.key is None else read_text(past.key, "key")
    add.ran_at = None if past.time is None else read_time(past.time, now)
    outcome = Event("tell", 0, now, owner, text=read_text(past.reason, "reason") or None)
    if past.state == "told":
        set_result(outcome, history, past.result, context)
    elif past.state in ("failed", "discarded"):
        outcome.kind = "fail" if past.state == "failed" else "discard"
        info = getattr(past.result, "info", None)
        outcome.info = None if info is None else _read_info(info)
    else:
        raise InputError(f"state is {show(past.state)}; use told, failed or discarded")
    return add, outcome
