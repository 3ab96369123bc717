"""Code that chose by version when its module ran warns the readers that would choose otherwise."""

import sys

import pytest

import funcser

pytestmark = pytest.mark.once

CHOSEN = {
    "a helper": """
        import sys
        if sys.version_info >= (3, 13):
            def helper(): return "new"
        else:
            def helper(): return "old"
        value = lambda: helper()
    """,
    "a flag": """
        from sys import version_info as info
        IS_NEW = info.major == 3 and info.minor > 12
        value = lambda: IS_NEW
    """,
    "a constant under a flag": """
        import sys
        IS_OLD = sys.hexversion < 0x030D0000
        if not IS_OLD: KEY = "new"
        else: KEY = "old"
        value = lambda: KEY
    """,
    "a conditional expression": """
        import sys
        KEY = str(1) if sys.version_info[:2] < (3, 13) else str(2)
        value = lambda: KEY
    """,
    "a copy of the version that is compared": """
        import sys
        VERSION = sys.version_info[:2]
        value = lambda: VERSION >= (3, 13)
    """,
    "an import that is tried": """
        try:
            from copy import replace
            def helper(): return "new"
        except ImportError:
            def helper(): return "old"
        value = lambda: helper()
    """,
    "a method": """
        import sys
        class value:
            if sys.version_info < (3, 13):
                @staticmethod
                def __new__(cls): return 1
    """,
    "a closure's variable": """
        import sys
        def make():
            is_new = sys.version_info >= (3, 13)
            return lambda: is_new
        value = make()
    """,
}
INNOCENT = """
    import sys
    WRITER = sys.version_info[:2]
    if sys.version_info < (3, 8):
        def helper(): return 0
    else:
        def helper(): return 1
    if sys.version_info >= (3, 13):
        from math import floor
        UNUSED = 1
    else:
        from math import floor
    def value():
        if sys.version_info >= (3, 13):
            size = 1
        else:
            size = 1
        return WRITER, helper(), floor(1.5), size
"""


@pytest.mark.parametrize("text", CHOSEN.values(), ids=CHOSEN)
def test_only_readers_across_the_test_are_warned(servers, text):
    saved = servers.between(10, 12)[0].save(text)
    assert saved.warnings == []
    for reader in servers:
        said = reader.load(saved).warnings
        assert len(said) == (reader.minor >= 13), (reader, said)
        assert all("version test at line" in each for each in said)


def test_the_warning_outlasts_a_second_save(servers):
    writer = servers.between(10, 12)[0]
    passed_on = writer.load(writer.save(CHOSEN["a helper"]))
    assert "__main__.helper may differ" in servers.between(13)[-1].load(passed_on).warnings[0]


def test_what_does_not_rest_on_a_choice_gives_no_warning(servers):
    saved = servers[0].save(INNOCENT)
    for reader in servers:
        loaded = reader.load(saved)
        assert (loaded.result, loaded.warnings) == (saved.result, [])


@pytest.mark.parametrize(
    "text",
    [
        "from .compat import IS_OURS\ndef f(): return IS_OURS",
        "from . import compat\nif compat.IS_OURS:\n  def f(): return 1",
    ],
)
def test_a_flag_from_another_module_of_a_shipped_package_counts(
    text, servers, tmp_path, monkeypatch
):
    package = tmp_path / (name := f"flagged{len(text)}")
    package.mkdir()
    minor = sys.version_info[1]
    (package / "compat.py").write_text(f"import sys\nIS_OURS = sys.version_info[1] == {minor}")
    (package / "__init__.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    saved = servers[0].save("value = 0")
    saved.payload = funcser.serialize(__import__(name).f, funcser.Policy(by_value=name))
    for reader in servers:
        assert bool(reader.load(saved).warnings) == (reader.minor != minor), reader
