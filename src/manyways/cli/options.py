"""Arguments and options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

import manyways as mw

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def together(*decorators: Decorator) -> Decorator:
    """Return one decorator that adds all these options, in this order."""

    def add(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return add


def by_name(flag: str, name: str, help: str) -> Decorator:
    """Return a repeatable NAME=VALUE option, which gives a dict, or None if it is absent."""
    return click.option(flag, name, multiple=True, metavar="NAME=VALUE", callback=_pairs, help=help)


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> Any:
    if given == ("choose",):
        return "choose"
    values: dict[str, Any] = {}
    for pair in given:
        name, _, text = (part.strip() for part in pair.rpartition("="))
        if name in values:
            raise click.BadParameter(f"{name!r} is given twice.")
        try:
            values[name] = [float(part) for part in text.split(",")] if "," in text else float(text)
        except ValueError:
            name = ""
        if not name or ("=" in name and "," in name):
            raise click.BadParameter(
                f"{pair!r} is not like x=2.5 or w=1,2,3; repeat the option for each name."
            )
    return values or None


def _search(_context: click.Context, _option: click.Parameter, name: str | None) -> Any:
    if name is None:
        return None
    from manyways.study.settings import BUILT_IN

    for known in BUILT_IN:
        if known.lower() == name.lower().replace("-", ""):
            return getattr(mw, known)()
    raise click.BadParameter(f"{name!r} is not one of {', '.join(BUILT_IN)}.")


def closed_at_exit(opened: "mw.Study") -> "mw.Study":
    """Have a study closed when the command ends."""
    return click.get_current_context().with_resource(opened)


def open_study(path: str) -> "mw.Study":
    """Open a study until the command ends."""
    return closed_at_exit(mw.Study.open(path))


study = click.argument("path", metavar="STUDY")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
search = click.option(
    "--search",
    metavar="NAME",
    callback=_search,
    help="Such as Mixture or Surrogate. By default the study chooses.",
)
seed = click.option("--seed", type=int, metavar="N", help="Makes the trials repeatable.")
