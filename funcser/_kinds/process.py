"""What a script set up for its whole process, and one of its functions rests on.

A codec or a dialect that the function names goes along. A setting would change all else that the
reader runs, so the payload only notes it. The load warns if the reader's differs: a worker may well
have been set up in the same way.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType

from .._code.records import CodeInfo
from .._policy.locating import MAIN_MODULES
from .._python.classes import home_name
from .._python.frames import Tolerate
from .._rebuild.process import SETTINGS, add_named, compare_settings, named, shown
from .._types import Any
from .kind import Session
from .lookup import families
from .scripts import STANDARD_SETTERS, tops_of
from .steps import Step

# Stands among a function's words if it asks for the text of something from the package.
_TEXT = "<text>"


class _Group:
    """Some settings of a package, by the starts of their names.

    A function that uses the package rests on them, if it has one of the `words` where there are
    any. One that names a setting does too, and one with a word from `unless` sees to them itself.
    """

    def __init__(
        self,
        home: str,
        defaults: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]],
        starts: str = "",
        words: str = "",
        unless: str = "",
    ) -> None:
        self.home, self.starts = home, tuple(starts.split()) or ("",)
        self.defaults = defaults if callable(defaults) else lambda module: defaults
        self.words, self.unless = frozenset(words.split()), frozenset(unless.split())


def _pandas_defaults(pandas: Any) -> dict[str, Any]:
    return {k: v.defval for k, v in pandas._config.config._registered_options.items()}


def _matplotlib_defaults(matplotlib: Any) -> dict[str, Any]:
    """Which window shows a figure is each process's own business."""
    own = ("backend", "interactive")
    return {k: v for k, v in dict.items(matplotlib.rcParamsOrig) if not k.startswith(own)}


def _added_levels(logging: Any) -> dict[str, Any]:
    return {f"level {n}": None for n in list(logging._levelToName) if n not in range(0, 60, 10)}


_SETS_OPTIONS = "option_context set_option reset_option"
_LOCAL_TIME = "astimezone ctime fromtimestamp localtime mktime now strftime timestamp today"
_WARNINGS = "DeprecationWarning FutureWarning RuntimeWarning UserWarning Warning"
_GROUPS = (
    _Group("csv", {"field_size_limit": 131072}, "", "DictReader reader", "field_size_limit"),
    _Group(
        "decimal", {"prec": 28, "rounding": "ROUND_HALF_EVEN"}, unless="localcontext setcontext"
    ),
    _Group("jax", {"jax_enable_x64": False, "jax_default_prng_impl": "threefry2x32"}),
    _Group(
        "locale",
        dict.fromkeys(("LC_COLLATE", "LC_MONETARY", "LC_NUMERIC", "LC_TIME"), "C"),
        words="atof atoi currency format_string localeconv strcoll strftime strptime strxfrm",
        unless="setlocale",
    ),
    _Group("logging", _added_levels, words="getLevelName getLevelNamesMapping levelname"),
    _Group("matplotlib", _matplotlib_defaults, unless="rc rc_context rcdefaults style"),
    _Group("mpmath", {"dps": 15}, unless="workdps workprec"),
    _Group(
        "numpy",
        {f"raise on {kind}": False for kind in ("divide", "over", "under", "invalid")},
        unless="errstate seterr",
    ),
    _Group(
        "numpy",
        {"precision": 8, "threshold": 1000, "linewidth": 75, "suppress": False, "legacy": False},
        words=f"{_TEXT} array2string array_repr array_str get_printoptions",
        unless="printoptions set_printoptions",
    ),
    _Group("pandas", _pandas_defaults, "future mode.copy mode.string mode.use", "", _SETS_OPTIONS),
    _Group(
        "pandas", _pandas_defaults, "display", f"{_TEXT} to_html to_latex to_string", _SETS_OPTIONS
    ),
    _Group("pandas", _pandas_defaults, "plotting", "plot", _SETS_OPTIONS),
    _Group("pandas", _pandas_defaults, "styler", "style", _SETS_OPTIONS),
    _Group(
        "sklearn",
        {"transform_output": "default"},
        words="fit_transform transform",
        unless="config_context set_config set_output",
    ),
    _Group("time", {"timezone": None, "altzone": None}, words=_LOCAL_TIME, unless="tzset"),
    _Group("torch", {"default dtype": "torch.float32"}, unless="set_default_dtype"),
    _Group(
        "warnings",
        {f"raise on {name}": False for name in _WARNINGS.split()},
        words=_WARNINGS,
        unless="catch_warnings filterwarnings simplefilter warn",
    ),
)
_STANDARD_DIALECTS = ("excel", "excel-tab", "unix")
_LONGEST_NAME = 40


def groups_for(info: CodeInfo, used: set[str], around: set[str], set_up: set[str]) -> list[_Group]:
    """`used` are the function's packages. Those of its script, `around`, may give it arguments.

    `set_up` are the standard modules whose setters the script names.
    """
    used, around = used.difference(STANDARD_SETTERS), around.difference(STANDARD_SETTERS) | set_up
    return [
        group
        for group in _GROUPS
        if group.unless.isdisjoint(info.words)
        and (group.home in used or (group.home in around and group.words.intersection(info.words)))
    ]


class _Changed(dict[_Group, dict[str, str]]):
    """The settings that are not at their defaults."""


def _changed(session: Session, group: _Group) -> dict[str, str]:
    known = session.memory[_Changed] if session.remembers else _Changed()
    if group not in known:
        known[group] = {}
        with Tolerate():  # Another version may keep them elsewhere.
            module = sys.modules[group.home]
            now = SETTINGS[group.home](module)
            known[group] = {
                name: shown(now[name])
                for name, default in group.defaults(module).items()
                if now.get(name, default) != default and name.startswith(group.starts)
            }
    return known[group]


def _takes_text(function: FunctionType, home: str) -> bool:
    """Whether it has `str(pandas.Series(...))` or `repr(FRAME)`."""
    from .._code.names import nested_codes
    from .._code.uses import uses_in

    operands = [
        use.operands
        for code in nested_codes(function.__code__)
        for use in uses_in(code)
        if use.path in (("str",), ("repr",)) and "CALL" in use.taker.opname
    ]
    names = [step.argval for steps in operands for step in steps[:2] if "GLOBAL" in step.opname]
    return home in tops_of(map(function.__globals__.get, names))


def settings_steps(
    session: Session, function: FunctionType, info: CodeInfo, groups: list[_Group]
) -> Iterator[Step]:
    for group in groups:
        if not (wanted := _changed(session, group)):
            continue
        from .._code.names import nested_codes
        from .._code.uses import changes

        paths = [path for code in nested_codes(function.__code__) for path, _ in changes(code)]
        own = {path[-1] for path in paths}  # Those that it sets itself.
        if "rcParams" in own or (
            "getcontext" in info.words and not {*wanted}.isdisjoint(info.words)
        ):
            continue
        wanted = {k: v for k, v in wanted.items() if k.rpartition(".")[2] not in own}
        is_asked = not group.words or not group.words.isdisjoint(info.words)
        if not (is_asked or (_TEXT in group.words and _takes_text(function, group.home))):
            wanted = {k: v for k, v in wanted.items() if "." in k and k in info.strings}
        if wanted:
            yield Step(compare_settings, (function.__qualname__, group.home, wanted))


def environment_steps(session: Session, function: FunctionType, info: CodeInfo) -> Iterator[Step]:
    """For the variables that it names, and that the running script has set."""
    environ = sys.modules["os"].environ
    names = [name for name in info.strings if name.isidentifier() and name in environ]
    if names and id(environ) in (script := session.memory[families.borrowed.Script]).changed:
        names = [name for name in names if any(name in code.co_consts for code in script.codes)]
        if names:
            wanted = dict.fromkeys(names, "set")
            yield Step(compare_settings, (function.__qualname__, "os", wanted))


def _is_scripts(table: str, name: str, value: Any) -> bool:
    if table == "dialect":
        return name not in _STANDARD_DIALECTS
    parts = value.values() if table == "codec" else [value]
    parts = [getattr(part, "func", getattr(part, "__func__", part)) for part in parts]
    kinds = [part if isinstance(part, (FunctionType, type)) else type(part) for part in parts]
    return any(home_name(each) in MAIN_MODULES for each in kinds)


def named_steps(
    session: Session, function: FunctionType, texts: list[Any], tables: list[str]
) -> Iterator[Step]:
    """For the codecs, error handlers and dialects of the script whose names are among `texts`."""
    names = [text for text in texts if type(text) is str and len(text) <= _LONGEST_NAME]
    for name in dict.fromkeys(name for name in names if name.replace("-", "_").isidentifier()):
        for table in tables:
            if (value := named(table, name)) is None or not _is_scripts(table, name, value):
                continue
            if table == "dialect" or session.can_save(_held(session, table, name, value)):
                yield Step(add_named, (table, name, value))
            else:
                cause = f"it names the {table} {name!r}, which cannot be saved."
                session.warn(function, cause, "Register it on the reader too.")


def _held(session: Session, table: str, name: str, value: Any) -> Any:
    """One object for all of a save, so that a codec which names itself is tried only once."""
    return session.answers.setdefault((table, name), (value, None, None))[0]
