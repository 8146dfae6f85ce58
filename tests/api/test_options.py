"""An option that is declared once shows up in Python and on the command line."""

import inspect
import re

import pytest

import shapegrep as sg
from shapegrep.api.anomalies import AnomalyOptions
from shapegrep.api.backtest import BacktestOptions
from shapegrep.api.learn import LearnOptions
from shapegrep.api.motifs import MotifOptions
from shapegrep.api.review import ReviewOptions
from shapegrep.api.search import SearchOptions
from shapegrep.api.watch import WatchOptions
from shapegrep.cli import run
from shapegrep.io.options import FileOptions
from shapegrep.support.options import declared_in, options_of

# Each public name has its group of options, and its command if there is one.
PUBLIC = {
    "search": (SearchOptions, "search"),
    "learn": (LearnOptions, "learn"),
    "Review": (ReviewOptions, "review"),
    "Watcher": (WatchOptions, "watch"),
    "backtest": (BacktestOptions, "backtest"),
    "motifs": (MotifOptions, "motifs"),
    "anomalies": (AnomalyOptions, "anomalies"),
    "explore": (FileOptions, "explore"),
    "query": (FileOptions, "query"),
    "pips": (FileOptions, "pips"),
    "variance_density": (FileOptions, "variance"),
    "plot_pips": (FileOptions, None),
    "read": (FileOptions, None),
    "read_groups": (FileOptions, None),
}
WITH_COMMANDS = [name for name, (_, command) in PUBLIC.items() if command]


def function_of(name):
    public = getattr(sg, name)
    return public.__init__ if inspect.isclass(public) else public


def declared_for(name):
    """The options of its group, and any positional ones."""
    group, _ = PUBLIC[name]
    return options_of(function_of(name)) | declared_in(group)


def call(name, **options):
    """Call a function with None for each required argument, since names are checked first."""
    public = getattr(sg, name)
    parameters = inspect.signature(public).parameters.values()
    required = [None for parameter in parameters if parameter.default is parameter.empty]
    public(*required, **options)


def test_no_public_function_hides_its_options():
    takes_names = ("any_of", "sequence")  # Their keywords are the user's names for patterns.
    for name in sg.__all__:
        if inspect.isfunction(getattr(sg, name)) and name not in takes_names:
            parameters = inspect.signature(getattr(sg, name)).parameters.values()
            assert all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters), name


@pytest.mark.parametrize("name", PUBLIC)
def test_the_signature_has_every_option_with_its_default(name):
    parameters = inspect.signature(getattr(sg, name)).parameters
    for option_name, option in declared_for(name).items():
        assert parameters[option_name].default == option.default


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_explains_every_option(name):
    docstring = " ".join(function_of(name).__doc__.split())
    assert "**options" not in docstring
    for option_name, option in declared_for(name).items():
        assert f" {option_name}: {option.help}" in docstring


@pytest.mark.parametrize("name", WITH_COMMANDS)
def test_the_command_lists_every_option(name, capsys):
    _, command = PUBLIC[name]
    assert run([command, "--help-all"]) == 0
    listed = re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE)
    for option_name, option in declared_for(name).items():
        flag, _, _ = option.flag(option_name).partition("/")
        assert flag in listed


@pytest.mark.parametrize("name", PUBLIC)
def test_a_misspelt_option_is_refused_with_a_suggestion(name):
    with pytest.raises(sg.ShapegrepError, match=r"no keyword 'stepp' \(did you mean 'step'"):
        call(name, stepp="1s")


@pytest.mark.parametrize(
    ("name", "misspelt", "meant"),
    [("query", "rule", "rules"), ("explore", "prot", "port"), ("motifs", "durtion", "duration")],
)
def test_a_function_suggests_its_own_arguments_too(name, misspelt, meant):
    with pytest.raises(sg.ShapegrepError, match=f"did you mean '{meant}'"):
        call(name, **{misspelt: None})


def test_a_function_of_one_series_says_what_takes_several():
    with pytest.raises(sg.ShapegrepError, match="`by` gives several series"):
        sg.pips([0, 1, 0], 2, by="key")
