import os
import uuid
from functools import partial

import pytest
from databasing import in_duckdb, in_postgres, in_sqlite

from shapegrep.cli import run


@pytest.fixture
def server():
    """The address of a new, empty database."""
    address = os.environ.get("SHAPEGREP_POSTGRES")
    if not address:
        pytest.skip("needs a PostgreSQL server: run .ci/with-postgres make test")
    name = f"test_{uuid.uuid4().hex}"
    in_postgres(address, f"create database {name}")
    yield address.replace("/postgres?", f"/{name}?")
    in_postgres(address, f"drop database {name} with (force)")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request, tmp_path):
    """Runs a script in a new database of each kind, and gives its path or its address."""
    if request.param == "postgres":
        return partial(in_postgres, request.getfixturevalue("server"))
    write = in_sqlite if request.param == "sqlite" else in_duckdb
    return partial(write, tmp_path / "plant.db")


@pytest.fixture
def shapegrep(capfd):
    """Runs a command, and gives its exit code and all that it printed."""
    return lambda *words: (run([str(word) for word in words]), "".join(capfd.readouterr()))
