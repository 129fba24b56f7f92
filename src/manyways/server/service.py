"""What each route does to the study, apart from HTTP."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import asdict

from manyways.core.errors import InputError
from manyways.core.values import show
from manyways.server import messages
from manyways.study.study import Study

Query = list[tuple[str, str]]


class Service:
    """Opens the study once for each kind of work, so that a result never waits for a search."""

    def __init__(self, open_study: Callable[[], Study]) -> None:
        self._open = open_study
        self._opened: list[Study] = []
        self.ledger = self._another()

    @cached_property
    def learner(self) -> Study:
        """The study that proposes trials and finds optima."""
        return self._another()

    @cached_property
    def viewer(self) -> Study:
        """The study from which the page is drawn, which is slower than either."""
        return self._another()

    def _another(self) -> Study:
        self._opened.append(study := self._open())
        return study

    def close(self) -> None:
        """Release the file."""
        for study in self._opened:
            study.close()

    def ask(self, body: messages.Ask) -> Any:
        """Get the next trial. Give a key, and a retried request gives the same trial."""
        return self.learner.ask(body.context, key=body.key).to_dict()

    def tell(self, body: messages.Tell) -> Any:
        """Record a result. The same result again does nothing."""
        return _record(self.ledger.tell, body, "told")

    def fail(self, body: messages.Fail) -> Any:
        """Record that a trial's parameters are bad. The search keeps away from them."""
        return _record(self.ledger.fail, body, "failed")

    def discard(self, body: messages.Discard) -> Any:
        """Record that a trial says nothing. The model forgets it."""
        return _record(self.ledger.discard, body, "discarded")

    def correct(self, body: messages.Tell) -> Any:
        """Replace the result of a finished trial."""
        return _record(self.ledger.correct, body, "told")

    def status(self, _query: Query) -> Any:
        """Count the trials."""
        return self.ledger.status()

    def pending(self, _query: Query) -> Any:
        """List the unfinished trials, oldest first."""
        return [trial.to_dict() for trial in self.ledger.pending()]

    def problem(self, _query: Query) -> Any:
        """Get the ranges of the parameters and the context."""
        return self.ledger.problem.to_dict()

    def optima(self, query: Query) -> Any:
        """List every way found for a context, best first."""
        context = {}
        for name, text in query:
            if name in context:
                raise InputError(f"context {show(name)} is given twice; give it once")
            try:
                context[name] = [float(part) for part in text.split(",")]
            except ValueError:
                raise InputError(f"context {show(name)} is {show(text)}; give a number") from None
        return [optimum.to_dict() for optimum in self.learner.policy().optima(context or None)]


def _record(method: Callable[..., None], body: Any, state: Any) -> messages.Receipt:
    fields = asdict(body)
    method(fields.pop("id"), **fields)
    return messages.Receipt(body.id, state)


class Operation(NamedTuple):
    """A route, named as its function is. With a `request` it is a POST, and otherwise a GET."""

    perform: Callable[[Service, Any], Any]
    request: Any
    response: Any


OPERATIONS = {
    operation.perform.__name__: operation
    for operation in (
        Operation(Service.ask, messages.Ask, messages.Trial),
        Operation(Service.tell, messages.Tell, messages.Receipt),
        Operation(Service.fail, messages.Fail, messages.Receipt),
        Operation(Service.discard, messages.Discard, messages.Receipt),
        Operation(Service.correct, messages.Tell, messages.Receipt),
        Operation(Service.status, None, messages.Status),
        Operation(Service.pending, None, list[messages.Trial]),
        Operation(Service.problem, None, dict[str, Any]),
        Operation(Service.optima, None, list[messages.Optimum]),
    )
}
