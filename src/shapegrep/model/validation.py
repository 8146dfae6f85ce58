"""Checks parsed JSON with Pydantic, and words the first fault as a one-line error.

This module knows nothing of patterns: `decoding.py` declares their file with it. It loads Pydantic,
so `import shapegrep` must not reach it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    GetPydanticSchema,
    PlainValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from ..support.errors import ShapegrepError, listed, quoted, suggestion

# For each kind of Pydantic error, this says in the words of JSON what the value had to be.
_REQUIREMENTS = {
    "bool_type": "true or false",
    "dict_type": "an object with keys",
    "float_type": "a number",
    "int_type": "a whole number",
    "list_type": "a list",
    "model_type": "an object with keys",
    "string_type": "a text",
}


class FieldError(ValueError):
    """A fault in a field. Its message follows the field's name, as in "must be a number"."""


class Entry(BaseModel):
    """A JSON object whose keys are its fields. No value is coerced, so "yes" is not true."""

    model_config = ConfigDict(strict=True, protected_namespaces=())

    @classmethod
    def checked(cls, document: object) -> Self:
        """Validate a whole document, or raise a `ShapegrepError` that names the first fault."""
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise ShapegrepError(_describe(error.errors()[0])) from None

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: Any) -> Any:
        # Pydantic's extra="forbid" would collect an error for each of a million unknown keys,
        # and would not say which key was meant.
        if isinstance(value, dict):
            refuse_unknown_keys(value, cls.model_fields)
        return value


def refuse_unknown_keys(entry: Mapping[str, Any], known: Collection[str]) -> None:
    for key in entry:
        if key not in known:
            raise FieldError(
                f"has an unknown key {quoted(key)}{suggestion(key, known)}: "
                f"the keys there are {listed(known)}"
            )


def must_be(requirement: str) -> WrapValidator:
    """An annotation that gives one message for any fault in the annotations before it."""

    def validate(value: Any, validate_inner: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate_inner(value)
        except ValidationError:
            raise FieldError(f"must be {requirement}, not {quoted(value)}") from None

    return WrapValidator(validate)


def read_with(read: Callable[[Any], object]) -> GetPydanticSchema:
    """An annotation for a field whose type JSON lacks, and which `read` makes from its JSON.

    An error that `read` raises is located at that field. A bare `PlainValidator` would do the same,
    but would first have Pydantic inspect the type, with all the arrays and classes inside it.
    """
    reader = Annotated[Any, PlainValidator(read)]
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(reader))


def _describe(fault: Mapping[str, Any]) -> str:
    """The message for one of Pydantic's errors."""
    path = _path(fault["loc"])
    subject = path or "it"
    if fault["type"] == "missing":
        return f"it is damaged, and lacks {quoted(path)}"
    if fault["type"] in _REQUIREMENTS:
        return f"{subject} must be {_REQUIREMENTS[fault['type']]}, not {quoted(fault['input'])}"
    cause = fault.get("ctx", {}).get("error", fault["msg"])
    if isinstance(cause, FieldError):
        return f"{subject} {cause}"
    return f"in {path}, {cause}" if path else str(cause)


def _path(location: Sequence[str | int]) -> str:
    """Where a value lies in a document, as in like[0].times or patterns['double top'].cut."""
    steps = []
    for step in location:
        if isinstance(step, str) and step.isidentifier():
            steps.append(f".{step}")
        else:
            steps.append(f"[{quoted(step)}]")
    return "".join(steps).removeprefix(".")
