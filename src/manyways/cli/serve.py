"""`manyways serve`."""

from contextlib import suppress

import click

from manyways.cli import options
from manyways.cli.program import answer, note

PORT = 8642


@click.command()
@options.study
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Any other needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=PORT, metavar="N", show_default=True)
@click.option(
    "--token",
    envvar="MANYWAYS_TOKEN",
    metavar="TEXT",
    help="A secret that every request must carry. Safer in MANYWAYS_TOKEN.",
)
@options.as_json
def serve(path: str, host: str, port: int, token: str | None, as_json: bool) -> None:
    """Serve a study over HTTP, with a live page.

    It prints its address once it listens. Port 0 takes any free port.
    """
    from manyways.server import serve as listen

    def announce(url: str) -> None:
        answer({"url": url}, url, as_json)
        note(f"Serving {path}. Open that address for the live page. Ctrl-C stops.")

    with suppress(KeyboardInterrupt):
        listen(path, host=host, port=port, token=token, ready=announce)
