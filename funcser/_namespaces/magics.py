"""`%load_ext funcser`: three magics for IPython, each of which prints a short table."""
# mypy: disable-error-code="misc, untyped-decorator"

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import shorten
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

from .._envelope import files
from .._errors import DeserializeError, FidelityWarning, SerializeError
from .._policy.policy import Policy
from .._report import explain, wording
from .._report.tables import table, variable_rows
from .choosing import is_special
from .restoring import Restoration
from .saving import Survey, type_name

_PATH = argument("path", nargs="?", default="notebook.fs", help="by default, notebook.fs")
_NAMES = argument("names", nargs="*", help="only these variables; * is a wildcard")
_MOST_ROWS, _WIDEST_NOTE = 15, 160


def load_ipython_extension(shell: Any) -> None:
    shell.register_magics(_Magics)


@magics_class
class _Magics(Magics):
    @magic_arguments()
    @_PATH
    @_NAMES
    @argument("-x", "--exclude", nargs="+", action="extend", default=[], metavar="NAME")
    @argument("--by-value", action="append", default=[], metavar="MODULE", help="ship this module")
    @line_magic
    def save_notebook(self, line: str) -> None:
        """Save every variable that can be saved, and list those that cannot."""
        given, space = parse_argstring(self.save_notebook, line), self.shell.user_ns
        path = _unquoted(given.path)
        with _as_usage_errors():
            survey = Survey(
                space, Policy(by_value=given.by_value), given.names or None, given.exclude
            )
            contents = survey.contents()
            files.warn_if_not_portable(contents, stacklevel=2)
            files.write(contents, path)
        _show_survey(f"Saved {{}} to {path}", survey, space)

    @magic_arguments()
    @_PATH
    @_NAMES
    @line_magic
    def restore_notebook(self, line: str) -> None:
        """Restore every variable that can be loaded, and list those that are missing."""
        given = parse_argstring(self.restore_notebook, line)
        path, lost = _unquoted(given.path), list[FidelityWarning]()
        restoration = Restoration(self.shell.user_ns, Policy())
        with _as_usage_errors():
            restoration.run(path, None, given.names or None, lost.append)
        listed, space = restoration.fields["variables"], self.shell.user_ns
        left_out = {} if given.names else restoration.fields["left_out"]
        notes = {name: f"was not saved: {cause}" for name, cause in left_out.items()}
        notes.update({each.path: f"not restored: {each.cause}" for each in lost})
        bound = {
            name: listed.get(name) or (type_name(space[name]), None)
            for name in restoration.bound
            if not is_special(name)
        }
        problems = [(name, listed.get(name, [""])[0], note) for name, note in notes.items()]
        _show(f"Restored {{}} from {path}", bound, problems)

    @no_var_expand
    @line_magic
    def explain(self, line: str) -> None:
        """Say how the value of an expression would be saved. With none, list every variable."""
        space = self.shell.user_ns
        if not line.strip():
            return _show_survey("{} can be saved", Survey(space, Policy(), None, ()), space)
        report = explain(eval(line.strip(), space))
        rows = [(each.path, "cannot be saved", each.cause) for each in report.problems]
        rows += [(each.path, "may differ", each.cause) for each in report.warnings]
        rows += [
            (each.path, wording.size_text(each.size), each.name) for each in report.captures[:3]
        ]
        entries = sorted(
            report.entries, key=lambda each: (each.portable, each.strategy == "import")
        )
        rows += [(e.path, f"by {e.strategy}", e.note or e.name) for e in entries if e.strategy]
        print(f"{line.strip()} {wording.verdict(report)[0]}")
        return _print(("path", "how", "what"), rows)


def _unquoted(path: str) -> str:
    is_quoted = len(path) > 1 and path[0] == path[-1] and path[0] in "'\""
    return os.path.expanduser(path[1:-1] if is_quoted else path)


@contextmanager
def _as_usage_errors() -> Iterator[None]:
    """IPython shows these as one line, with no traceback."""
    try:
        yield
    except (OSError, ValueError, SerializeError, DeserializeError) as error:
        raise UsageError(str(error)) from error


def _show_survey(heading: str, survey: Survey, space: dict[str, Any]) -> None:
    problems = [
        (name, type_name(space.get(name)), f"left out: {_where(name, error)}{error.cause}")
        for name, error in survey.left_out.items()
    ]
    _show(heading, survey.variables, problems)


def _where(name: str, error: SerializeError) -> str:
    return "" if error.path == name else f"at {error.path}, "


def _show(heading: str, variables: dict[str, Any], problems: list[tuple[str, str, str]]) -> None:
    """Every problem, and then the largest variables."""
    missing = f", but not {len(problems)}" if problems else ""
    print(heading.replace("{}", wording.counted(len(variables), "variable"), 1) + missing)
    rows = [
        (name, kind, "", shorten(note, _WIDEST_NOTE, placeholder=" ..."))
        for name, kind, note in problems
    ]
    _print(("name", "type", "size", ""), [*rows, *variable_rows(variables)], len(rows))


def _print(titles: tuple[str, ...], rows: list[Any], always: int = 0) -> None:
    most = max(_MOST_ROWS, always)
    if rows:
        print(*table([titles, *rows[:most]]), sep="\n")
    if rows[most:]:
        print(f"and {len(rows) - most} more")
