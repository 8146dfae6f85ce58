"""Checks for the optional libraries, which are installed with the package's extras."""

from importlib.util import find_spec

from .errors import ShapegrepError

# These libraries are installed under another name than the one that they are imported by.
_PACKAGE_NAMES = {"adbc_driver_postgresql": "adbc-driver-postgresql"}


def require(purpose: str, extra: str, *modules: str) -> None:
    """Raise unless the modules are installed. The error gives the command that installs them.

    Args:
        purpose: What needs them, such as "reading EDF".
        extra: The extra that has them.
        modules: Their names, as they are imported.
    """
    absent = [module for module in modules if find_spec(module) is None]
    if not absent:
        return
    packages = [_PACKAGE_NAMES.get(module, module) for module in absent]
    raise ShapegrepError(
        f"{purpose} needs {' and '.join(packages)}: run pip install {' '.join(packages)}, "
        f'or pip install ".[{extra}]" in shapegrep\'s folder'
    )
