"""A study as JSON over HTTP, with a live page."""

from manyways.core.errors import needs_extra

with needs_extra("serve"):
    from manyways.server.app import create_app
    from manyways.server.listening import serve

__all__ = ["create_app", "serve"]
