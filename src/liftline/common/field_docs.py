"""Reads the docstrings under a class's fields.

Pydantic would do so as each class is defined, which slows every command for the schemas' sake.
"""

import ast
import inspect
from functools import cache
from itertools import pairwise
from textwrap import dedent


def field_doc(model: type, field: str) -> str | None:
    """From the nearest class that declares the field."""
    owner = next(each for each in model.__mro__ if field in inspect.get_annotations(each))
    return _own_docs(owner).get(field)


@cache
def _own_docs(model: type) -> dict[str, str]:
    [definition] = ast.parse(dedent(inspect.getsource(model))).body
    docs = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                docs[name] = inspect.cleandoc(text)
    return docs
