"""The OpenAPI description of one study's routes."""

from typing import Any

import msgspec

import manyways
from manyways.core.problem import Problem
from manyways.server.messages import Refusal
from manyways.server.service import OPERATIONS


def describe(problem: Problem, has_token: bool) -> dict[str, Any]:
    """Return the description as JSON data."""
    kinds = [Refusal, *(kind for o in OPERATIONS.values() for kind in o[1:] if kind is not None)]
    schemas, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    content = {
        kind: {"content": {"application/json": {"schema": schema}}}
        for kind, schema in zip(kinds, schemas, strict=True)
    }
    paths: dict[str, Any] = {}
    for name, (perform, request, response) in OPERATIONS.items():
        operation: dict[str, Any] = {
            "operationId": name,
            "summary": perform.__doc__,
            "responses": {
                "200": {"description": "Done.", **content[response]},
                "default": {"description": "Refused.", **content[Refusal]},
            },
        }
        if request is not None:
            operation["requestBody"] = {"required": True, **content[request]}
        paths[f"/{name}"] = {"get" if request is None else "post": operation}

    box = problem.context_box
    paths["/optima"]["get"]["parameters"] = [
        {
            "name": name,
            "in": "query",
            "required": True,
            "schema": {"type": "number", "minimum": low, "maximum": high},
        }
        for name, low, high in zip(box.names, box.low.tolist(), box.high.tolist(), strict=True)
    ]
    return {
        "openapi": "3.1.0",
        "info": {"title": "manyways", "version": manyways.__version__},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if has_token else [],
    }
