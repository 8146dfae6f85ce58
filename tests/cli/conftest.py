import pytest

from shapegrep.cli import run


@pytest.fixture
def shapegrep(capsys):
    """Runs a command, and gives its exit code, its output and its errors."""
    return lambda *arguments: (run([str(word) for word in arguments]), *capsys.readouterr())
