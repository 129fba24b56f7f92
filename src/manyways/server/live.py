"""The live page: the report, under a form for running trials by hand."""

import asyncio
from importlib.resources import files

import jinja2
from starlette.concurrency import run_in_threadpool

from manyways.server.service import Service

_FILES = files("manyways.server") / "page"


def script() -> bytes:
    """Return the page's JavaScript."""
    return (_FILES / "live.js").read_bytes()


class LivePage:
    """Draws the page once for each change of the study, however many people are looking."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._drawing = asyncio.Lock()  # waiting here takes no thread from the robot's requests
        self._events, self._html = -1, b""

    async def html(self) -> bytes:
        """Return the page as the study now stands."""
        async with self._drawing:
            await run_in_threadpool(self._draw)
            return self._html

    def _draw(self) -> None:
        from manyways.report import render  # Matplotlib loads only if somebody looks

        study = self._service.viewer
        if (events := study.status()["events"]) != self._events:
            form = jinja2.Template((_FILES / "form.html").read_text("utf-8"), autoescape=True)
            controls = form.render(problem=study.problem, events=events)
            self._events, self._html = events, render(study, controls).encode(errors="replace")
