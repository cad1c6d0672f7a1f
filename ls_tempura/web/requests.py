"""A request's parameters and JSON body, validated as they are read."""

import re
from typing import Any, TypeVar, cast

from flask import abort, request

from ls_tempura.corpus.text import whole_characters

T = TypeVar("T", str, int, float, bool)

_EXPECTED = {str: "a string", int: "a whole number", float: "a number", bool: "true or false", list: "a list"}


def required(name: str) -> str:
    return request.args.get(name) or abort(400, f"The parameter `{name}` is missing. Add it to the address.")


def optional(name: str, default: T) -> T:
    """A parameter of the same type as its default."""
    given = request.args.get(name)
    if not given:
        return default
    kind: Any = type(default)
    try:
        value: Any = {"true": True, "false": False}[given] if kind is bool else kind(given)
    except (KeyError, ValueError):
        abort(400, f"The parameter `{name}` must be {_EXPECTED[kind]}.")
    return cast(T, value)


def json_body() -> dict[str, Any]:
    """The body, which must be sent as application/json. A cross-site form cannot send that type."""
    try:
        body = request.get_json(silent=True)
    except RecursionError:
        abort(400, "The body is nested too deeply. Send a flatter JSON object.")
    return body if isinstance(body, dict) else abort(400, "The body must be a JSON object, sent as application/json.")


def field(name: str, kind: type, default: Any = ..., within: Any = ...) -> Any:
    """A field of the body, or of an object `within` it. One with no default is required."""
    holder = json_body() if within is ... else within
    value = holder.get(name) if isinstance(holder, dict) else None
    if value is None and default is not ...:
        return default
    if type(value) is not kind:
        abort(400, f"The field `{name}` must be {_EXPECTED[kind]}.")
    return whole_characters(value) if isinstance(value, str) else value


def upload() -> tuple[str, bytes]:
    """The form's `file`: a name that is safe in a folder of ours, and the content."""
    file = request.files.get("file") or abort(400, "No file was sent. Send one as the form field `file`.")
    return re.sub(r"[^\w.-]+", "-", file.filename or "")[-60:].strip("-.") or "upload", file.read()


def strings(name: str) -> list[str]:
    """A field of the body that lists strings. It may be left out."""
    values: list[str] = field(name, list, [])
    if not all(isinstance(value, str) for value in values):
        abort(400, f"The field `{name}` must be a list of strings.")
    return values
