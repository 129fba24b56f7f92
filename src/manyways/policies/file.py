"""The policy file, as docs/formats.md describes it."""

from typing import Any, Literal

import msgspec

from manyways.core.encoding import array_to_lists, lists_to_array
from manyways.core.errors import StorageError
from manyways.core.files import PathLike, read_bytes
from manyways.core.limits import MAX_POLICY_BYTES
from manyways.core.problem import Problem
from manyways.policies.experts import Experts
from manyways.policies.landscape import Landscape
from manyways.policies.model import Model

FORMAT = 1
KINDS = Experts | Landscape


class _Document(msgspec.Struct):
    format: Literal["manyways policy"]
    version: int
    problem: dict[str, Any] = {}
    trials: int = 0
    model: msgspec.Raw = msgspec.Raw(b"null")  # read only once the version is known


def encode_policy(problem: Problem, model: Model, trials: int) -> bytes:
    """Return a policy's file. Its model must be of a kind that `read_policy` knows."""
    if not isinstance(model, KINDS):
        raise StorageError(f"a {type(model).__name__} cannot be saved; use Experts or Landscape")
    encoded = msgspec.Raw(msgspec.json.encode(model, enc_hook=array_to_lists))
    document = _Document("manyways policy", FORMAT, problem.to_dict(), trials, encoded)
    return msgspec.json.encode(document) + b"\n"


def read_policy(path: PathLike) -> tuple[Problem, Model, int]:
    """Return a policy file's problem, model and number of trials."""
    data = read_bytes(path, MAX_POLICY_BYTES)
    try:
        document = msgspec.json.decode(data.decode("utf-8-sig"), type=_Document)
        if document.version <= FORMAT:
            problem = Problem.from_dict(document.problem)
            model = msgspec.json.decode(document.model, type=KINDS, dec_hook=lists_to_array)
            model.validate(len(problem.param_box.free), len(problem.context_box.free))
            return problem, model, document.trials
    except (ValueError, RecursionError) as error:
        raise StorageError(
            f"{path} is not a whole manyways policy ({error}); export it from its study again"
        ) from None
    raise StorageError(
        f"{path} has format {document.version}, and this manyways reads up to {FORMAT}; upgrade"
    )
