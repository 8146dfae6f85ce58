"""A Griffe extension that shows each docstring and signature as they are once shapegrep runs.

mkdocstrings reads the source without running it. There a function has only `**options`, which
`takes_options` spells out when it is imported, and a default may be the name of a constant.
"""

import inspect
import re

import griffe

from shapegrep.io.options import FileOptions
from shapegrep.support.options import declared_in

READING_OPTIONS = list(declared_in(FileOptions))
# This matches the entry of one reading option, with its further lines.
_READING_ENTRY = re.compile(rf"^ {{4}}(?:{'|'.join(READING_OPTIONS)}): .*(?:\n {{8}}.*)*\n?", re.M)
# This matches the start of an entry for several attributes, such as "start, end:".
_SHARED_ENTRY = re.compile(r"^ {4}\w+(?:, \w+)+:", re.M)
_EXAMPLE = re.compile(r"^Example:$", re.M)


class LiveDocstrings(griffe.Extension):
    def on_function_instance(self, *, func, **_):
        if func.docstring is None:
            return
        if any(decorator.callable_path.endswith("takes_options") for decorator in func.decorators):
            _spell_out_options(func)
        for parameter in func.parameters:
            if isinstance(parameter.default, griffe.ExprName):
                constant = griffe.dynamic_import(f"{func.module.path}.{parameter.default}")
                parameter.default = repr(constant)
        func.docstring.value = _in_griffes_dialect(func.docstring.value)

    def on_class_instance(self, *, cls, **_):
        if cls.docstring is not None:
            cls.docstring.value = _in_griffes_dialect(cls.docstring.value)


def _spell_out_options(func):
    """Put each option in place of `**options`. The reading options matter least, so go last."""
    function = griffe.dynamic_import(func.path)
    signature = inspect.signature(function)
    parameters = []
    for name in sorted(signature.parameters, key=lambda name: name in READING_OPTIONS):
        if name in func.parameters:
            parameters.append(func.parameters[name])
        else:
            default = repr(signature.parameters[name].default)
            kind = griffe.ParameterKind.keyword_only
            parameters.append(griffe.Parameter(name, kind=kind, default=default))
    func.parameters = griffe.Parameters(*parameters)

    text = inspect.getdoc(function)
    if entries := "".join(_READING_ENTRY.findall(text)):
        text = _READING_ENTRY.sub("", text).rstrip()
        text += f"\n\nOther Parameters: Options for reading the data:\n{entries}"
    func.docstring.value = text


def _in_griffes_dialect(text):
    # Griffe would take whatever follows a plain space for the type of the first name.
    text = _SHARED_ENTRY.sub(lambda entry: entry[0].replace(", ", ",\N{NO-BREAK SPACE}"), text)
    return _EXAMPLE.sub("Examples:", text)
