"""Nothing is written, no other file is opened, and no wait is endless."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import duckdb
import numpy as np
import pytest
from databasing import FLOW, QUERY, ROWS, files_in, in_duckdb, in_postgres, in_sqlite, readings

import shapegrep as sg
from shapegrep.io.formats.databases import sqlite_file

WRITES = [
    "delete from readings",
    "delete from readings returning flow",
    "with gone as (delete from readings returning flow) select * from gone",
    "select flow from readings; delete from readings",
    "commit; delete from readings",
    "set transaction read write; delete from readings",
    "select flow into copied from readings",
    "create table copied as select * from readings",
    "create temp table copied as select * from readings",
    "explain analyze delete from readings",
    "select 1) as a; commit; delete from readings; select * from (select 1",
    "pragma query_only = off",
    "pragma journal_mode = wal",
    "set enable_external_access = true",
    "attach 'other.db' as other",
    "vacuum into 'other.db'",
    "export database 'exported'",
]


@pytest.mark.parametrize("sql", WRITES)
def test_a_query_cannot_write(database, sql, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = database(readings())
    before = files_in(tmp_path)
    with pytest.raises(sg.ShapegrepError, match=r"the query failed|only reads"):
        sg.read(data, sql=sql)
    assert np.array_equal(sg.read(data, sql=QUERY).values, FLOW)
    assert files_in(tmp_path) == before


def test_a_server_says_that_a_statement_is_no_query(server):
    with pytest.raises(sg.ShapegrepError, match="one query that only reads"):
        sg.read(in_postgres(server, readings()), sql="delete from readings returning flow")


def test_a_query_cannot_copy_to_a_file(database, tmp_path):
    data = database(readings())
    target = tmp_path / "copied.csv"
    if data.startswith("postgres"):  # The server can write only in its own folder.
        target = data.partition("host=")[2].partition("&")[0] + "/copied.csv"
    with pytest.raises(sg.ShapegrepError, match=r"the query failed|only reads"):
        sg.read(data, sql=f"copy readings to '{target}'")
    assert not os.path.exists(target)


@pytest.mark.parametrize("call", ["wipe()", "nextval('counter')"])
def test_a_function_on_a_server_cannot_write(server, call):
    wipe = "create function wipe() returns int language sql as 'delete from readings returning 1'"
    in_postgres(server, f"{readings()} create sequence counter; {wipe}")
    with pytest.raises(sg.ShapegrepError, match="read-only transaction"):
        sg.read(server, sql=f"select {call}")


# What a file may hold


@pytest.mark.parametrize("sql", ["from outside", "from fetched()", "from 'private.csv'"])
def test_duckdb_opens_no_other_file(tmp_path, monkeypatch, sql):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.csv").write_text("flow\n1\n2\n")
    script = """
        create view outside as from read_csv('private.csv');
        create macro fetched() as table from read_csv('private.csv')
    """
    with pytest.raises(sg.ShapegrepError, match="would open another file"):
        sg.read(in_duckdb(tmp_path / "a.db", script), sql=sql)


def test_duckdb_loads_no_extension_and_keeps_its_settings(tmp_path):
    path = in_duckdb(tmp_path / "a.db", readings())
    names = ["autoinstall_known_extensions", "autoload_known_extensions", "lock_configuration"]
    sql = "select unnest([" + ", ".join(f"current_setting('{name}')" for name in names) + "]) as on"
    assert sg.read(path, sql=sql).values.tolist() == [0, 0, 1]


def test_a_macro_does_not_replace_the_list_of_tables(tmp_path):
    script = readings() + "create macro duckdb_tables() as table select 1"
    assert len(sg.read(in_duckdb(tmp_path / "a.db", script))) == ROWS


def test_sqlite_loads_no_extension(tmp_path):
    with pytest.raises(sg.ShapegrepError, match=r"not authorized|no such function"):
        sg.read(in_sqlite(tmp_path / "a.db", readings()), sql="select load_extension('absent')")


# Files that are in use


def holding_open(module, path, script):
    """Another program, which runs a script and keeps its connection until its input is closed."""
    execute = "executescript" if module == "sqlite3" else "execute"
    program = (
        f"import sys, {module}; connection = {module}.connect({str(path)!r}); "
        f"connection.{execute}({script!r}); print(flush=True); sys.stdin.read()"
    )
    pipe = subprocess.PIPE
    process = subprocess.Popen([sys.executable, "-c", program], stdin=pipe, stdout=pipe)
    process.stdout.readline()
    return process


def test_a_live_log_is_read_whole_and_not_changed(tmp_path):
    script = f"pragma journal_mode = wal; {readings()} begin; delete from readings"
    with holding_open("sqlite3", path := tmp_path / "live.db", script):
        before = files_in(tmp_path)
        assert np.array_equal(sg.read(path).values, FLOW)
        after = files_in(tmp_path)
    # Readers register in the shared memory, which holds no data.
    assert after | {"live.db-shm": b""} == before | {"live.db-shm": b""}


def test_the_log_of_a_writer_that_died_is_read_and_kept(tmp_path):
    script = f"pragma journal_mode = wal; {readings()}"
    with holding_open("sqlite3", path := tmp_path / "live.db", script) as writer:
        writer.kill()
    before = files_in(tmp_path)
    assert len(sg.read(path)) == ROWS
    assert files_in(tmp_path) | {"live.db-shm": b""} == before | {"live.db-shm": b""}


def test_no_file_appears_beside_a_closed_log(tmp_path):
    path = in_sqlite(tmp_path / "a.db", f"pragma journal_mode = wal; {readings()}")
    assert len(sg.read(path)) == ROWS
    assert list(files_in(tmp_path)) == ["a.db"]


def test_a_writer_that_comes_during_a_read_without_locks_is_noticed(tmp_path, monkeypatch):
    path = in_sqlite(tmp_path / "a.db", f"pragma journal_mode = wal; {readings()}")
    fetch = sqlite_file._cells_by_column

    def fetch_and_write(cursor):
        columns = fetch(cursor)
        in_sqlite(path, readings("more"))
        return columns

    monkeypatch.setattr(sqlite_file, "_cells_by_column", fetch_and_write)
    with pytest.raises(sg.ShapegrepError, match="changed while it was being read"):
        sg.read(path, sql=QUERY)


def test_a_locked_sqlite_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "_LOCK_SECONDS", 0.1)
    path = in_sqlite(tmp_path / "a.db", readings())
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("begin exclusive")
        with pytest.raises(sg.ShapegrepError, match="another program has locked it"):
            sg.read(path)


def test_a_duckdb_file_that_is_open_for_writing(tmp_path):
    path = tmp_path / "a.db"
    refusal = pytest.raises(sg.ShapegrepError, match="another program has it open")
    with holding_open("duckdb", path, readings()), refusal:
        sg.read(path)
    with duckdb.connect(path) as connection:
        with pytest.raises(sg.ShapegrepError, match="this program has it open"):
            sg.read(path)
        assert len(sg.read(connection.sql(QUERY))) == ROWS


def test_the_log_of_a_duckdb_writer_that_died_is_read_and_kept(tmp_path):
    with holding_open("duckdb", path := tmp_path / "a.db", readings()) as writer:
        writer.kill()
    before = files_in(tmp_path)
    assert len(sg.read(path)) == ROWS
    assert files_in(tmp_path) == before


# Waiting


@pytest.fixture
def silent_server():
    """A socket on loopback that takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield listener, f"postgresql://ada@127.0.0.1:{listener.getsockname()[1]}/plant"


def test_a_server_that_does_not_answer(silent_server, monkeypatch):
    monkeypatch.delenv("PGCONNECT_TIMEOUT", raising=False)
    monkeypatch.setattr("shapegrep.io.formats.databases.postgres._CONNECT_SECONDS", 2)
    _, address = silent_server
    with pytest.raises(sg.ShapegrepError, match=r"cannot connect.*timeout"):
        sg.read(address, sql=QUERY)


def test_ctrl_c_while_connecting(silent_server):
    listener, address = silent_server
    command = [sys.executable, "-m", "shapegrep", "pips", f"{address}?connect_timeout=0"]
    # A shell's background jobs ignore Ctrl-C, and the tests may be one.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=heed_ctrl_c) as process, listener.accept()[0]:
        try:
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130
        finally:
            process.kill()


def test_ctrl_c_ends_the_query_itself(database):
    endless = "select sum(a.flow * b.flow * c.flow * d.flow * e.flow) from " + ", ".join(
        f"readings {alias}" for alias in "abcde"
    )
    program = f"""if True:
        import os, signal, threading, time, shapegrep
        data = {database(readings())!r}
        shapegrep.read(data, sql={QUERY!r})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            shapegrep.read(data, sql={endless!r})
        except KeyboardInterrupt:
            while threading.active_count() > 1:
                time.sleep(0.05)
            print("stopped")
    """
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.stdout, ended.stderr) == (b"stopped\n", b"")
