"""No output holds a password."""

import json
import pickle
import re
import shlex
from urllib.parse import quote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from databasing import QUERY, ROWS, in_postgres, readings

import shapegrep as sg
from shapegrep.support.addresses import without_password

# Each half of each password is to be hidden.
HALVES = re.compile("hunter|swordfish")
PASSWORDS = [f"hunter{middle}swordfish" for middle in ["", "%40", "%zz", *"@/?#:& ='\"\\\n[,"]]
PASSWORDS += ["hunter@swordfish?x", "hunter&swordfish=1", "12/hunter", "hunter\udcffswordfish"]
# A socket folder stands for the host, so that no name is ever looked up.
FORMS = [
    "postgresql://ada:{password}@{host}/plant",
    "postgres://ada:{password}@{host}:5432",
    "postgresql://{host}/plant?user=ada&password={password}",
    "postgresql://{host}:5432?password={password}&sslmode=disable",
    "postgresql://{host}?user=ada@home&sslpassword={password}",
    "postgresql://{host}/plant?sslmode=disable;password={password}",
    "postgresql://{host}/plant&password={password}",
    "postgresql+psycopg://ada:{password}@{host}/plant",
    "mysql://ada:{password}@{host}/plant",
    "host={host} password={password}",
]


def chain_of(error):
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://ada:secret@db:5432/plant", "postgresql://ada@db:5432/plant"),
        ("postgres://ada:se%40cr?t@a:1,[::1]:2/plant", "postgres://ada@a:1,[::1]:2/plant"),
        ("postgresql:///plant?password=a@b&host=/run", "postgresql:///plant?host=/run"),
        ("postgresql://db?user=ada@home&pass%77ord=secret", "postgresql://db?user=ada@home"),
        ("postgresql://ada:se@cret@db/plant", "postgresql://…"),
        ("C:/data/ada@home.csv", "C:/data/ada@home.csv"),
        ("http://web:9100/metrics?x=1", "http://web:9100/metrics?x=1"),
    ],
)
def test_what_is_shown_of_an_address(address, shown):
    assert without_password(address) == shown


@pytest.mark.parametrize("form", FORMS)
def test_errors_and_their_causes(form, tmp_path):
    for password in PASSWORDS:
        address = form.format(password=password, host=quote(str(tmp_path), safe=""))
        with pytest.raises(sg.ShapegrepError) as raised:
            sg.read(address, sql=QUERY)
        assert not HALVES.search(str(raised.value)), password
        if address.startswith(("postgresql:", "postgres:")):
            assert not HALVES.search(" ".join(map(str, chain_of(raised.value)))), password


@pytest.mark.parametrize(
    "command",
    [
        "ADDRESS",
        "search peak ADDRESS",
        "search peak ADDRESS ADDRESS&port=1",
        "search ADDRESS FILE",
        "search -e ADDRESS -e peak FILE",
        "search --like ADDRESS --like peak FILE",
        "search peak FILE --labels ADDRESS",
        "search peak FILE --top ADDRESS",
        "search peak FILE --sql ADDRESS",
        "search peak FILE --database=ADDRESS",
        "search 1..5rows ADDRESS FILE",
        "anomalies ADDRESS ADDRESS&port=1",
        "pips FILE ADDRESS",
        "align ADDRESS FILE",
        "explore ADDRESS --no-browser",
        "watch peak ADDRESS",
    ],
)
def test_an_address_anywhere_in_a_command(command, shapegrep, tmp_path):
    (file := tmp_path / "flow.csv").write_text("flow\n1\n3\n2\n5\n1\n2\n")
    address = f"postgresql://ada:hunter@/plant?host={tmp_path}&password=swordfish"
    code, printed = shapegrep(
        *command.replace("ADDRESS", address).replace("FILE", str(file)).split()
    )
    assert code == 2
    assert not HALVES.search(printed)


@pytest.fixture
def plant(server):
    """The address of a database with readings, and its password."""
    return in_postgres(server, readings()), urlsplit(server).password


def test_a_wrong_password(plant):
    address, password = plant
    with pytest.raises(sg.ShapegrepError, match="password authentication failed") as raised:
        sg.read(address.replace(password, "hunter"), sql=QUERY)
    assert not HALVES.search(str(raised.value))


def test_the_password_may_be_a_setting_or_in_the_environment(plant, monkeypatch):
    address, password = plant
    bare = without_password(address)
    encoded = "".join(f"%{ord(letter):x}" for letter in password)
    assert len(sg.read(f"{bare}&password={encoded}", sql=QUERY)) == ROWS
    monkeypatch.setenv("PGPASSWORD", password)
    assert len(sg.read(bare, sql=QUERY)) == ROWS


def test_several_addresses_are_keys_without_passwords(plant):
    address, password = plant
    addresses = [address, f"{address}&application_name=second"]
    keys = list(map(without_password, addresses))
    sql = "select *, 1 as close from readings"
    matches = sg.search(addresses, f"{keys[1]}:190..210rows", sql=QUERY, top=2)
    assert sorted(match.key for match in matches) == keys
    assert matches.outcomes("5rows")  # This reads the databases again.
    results = [
        matches,
        sg.search(addresses, "peak", sql=sql),
        sg.anomalies(addresses, sql=QUERY),
        sg.motifs(addresses, sql=QUERY),
        sg.learn(addresses, f"{keys[0]}:190..210rows", sql=QUERY),
    ]
    for result in results:
        assert password not in repr(result)
        assert password.encode() not in pickle.dumps(result)


@pytest.mark.parametrize(
    "command",
    [
        "search peak ADDRESS SECOND --plot out.svg --format json",
        "backtest peak ADDRESS SECOND --duration 10..40rows --plot out.svg --format csv",
        "align SECOND ADDRESS --plot out.svg",
        "learn 190..210rows ADDRESS -o out.shape",
    ],
)
def test_what_commands_print_and_save(plant, command, shapegrep, tmp_path, monkeypatch):
    address, password = plant
    monkeypatch.chdir(tmp_path)
    second = f"postgresql://tester:{password}@?dbname={urlsplit(address).path[1:]}"
    second += f"&{urlsplit(address).query.replace('/', '%2F')}&password={password}"
    words = command.replace("ADDRESS", address).replace("SECOND", second).split()
    code, printed = shapegrep(*words, "--sql", QUERY)
    [saved] = tmp_path.iterdir()
    assert code == 0
    assert password not in printed + saved.read_text()


def test_the_explorer_shows_a_command_that_works_without_it(
    plant, shapegrep, monkeypatch, tmp_path
):
    address, password = plant
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with sg.explore(address, sql=QUERY, browser=False) as explored:
        page = urlsplit(explored.url)

        def ask(name, fields):
            headers = {"X-Token": page.query.removeprefix("token=")}
            url = f"http://{page.netloc}/api/{name}"
            request = Request(url, json.dumps(fields).encode(), headers)
            with build_opener(ProxyHandler({})).open(request) as response:
                return json.load(response)

        question = {"column": "flow", "key": "", "patterns": [{"like": [{"name": "peak"}]}]}
        about = ask("about", {})
        found = ask("search", question)
        repeated = ask("repeat", {"id": found["id"]})
        # The page knows only what it has been told, so it could keep no more than this.
        ask("keep", {"name": "0123abcd", "state": {"told": [about, found, repeated]}})
    [kept] = tmp_path.rglob("*.json")
    assert password not in str(kept) + kept.read_text()
    assert about["file"] == without_password(address)
    assert password not in repr([about, found, repeated])
    monkeypatch.setenv("PGPASSWORD", password)
    code, _ = shapegrep(*shlex.split(repeated["command"])[1:])
    assert code == 0
