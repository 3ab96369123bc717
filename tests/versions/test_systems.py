"""What differs between Windows and the other systems goes by its meaning."""

import ntpath
import os
import pathlib
import posixpath
import signal
import socket
import sys

import pytest

import funcser

# A reader that looks like the other system, as far as these names go.
OTHER_SYSTEM = """
import ntpath, os, posixpath, sys, funcser
os.path = sys.modules["os.path"] = posixpath if os.name == "nt" else ntpath
os.sep, os.O_APPEND = os.path.sep, -1
print(funcser.loads(sys.stdin.buffer.read())())
"""
OTHER = posixpath if os.name == "nt" else ntpath


def on_the_other_system(value, this_python, tmp_path):
    (tmp_path / "read.py").write_text(OTHER_SYSTEM)
    return this_python.script(tmp_path / "read.py", input=funcser.dumps(value)).strip()


def test_names_from_os_are_the_readers_and_a_named_path_module_stays(script, this_python, tmp_path):
    own = os.path.__name__
    value = script(f"""
        import {own}
        from os import O_APPEND, curdir, path, sep as SEPARATOR
        from os.path import join, normpath
        from {own} import join as own_join
        curdir = "changed"
        def value():
            theirs = [SEPARATOR, path.sep, join("a", "b")[1], normpath("a/b")[1]]
            return set(theirs), {{{own}.sep, own_join("a", "b")[1]}}, O_APPEND, curdir
    """)["value"]
    expected = {OTHER.sep}, {os.sep}, -1, "changed"
    assert on_the_other_system(value, this_python, tmp_path) == str(expected)


def test_a_path_names_no_system():
    path = pathlib.Path("data", "a b", "..", "c.csv")
    payload = funcser.dumps(path)
    assert type(path).__name__.encode() not in payload and b"\\" not in payload
    assert funcser.loads(payload, policy=funcser.Policy(allow_code=False)) == path
    for odd in (pathlib.Path("a\\b"), pathlib.Path("c:d"), pathlib.Path(), pathlib.Path.cwd()):
        assert funcser.loads(funcser.dumps(odd)) == odd


@pytest.mark.skipif(sys.platform == "win32", reason="it has drives")
def test_a_path_with_a_drive_is_not_taken_for_a_relative_one():
    with pytest.warns(funcser.FidelityWarning, match="no drives"):
        loaded = funcser.loads(b"cfuncser._wire\nwindows_path\n(VC:/data/a.csv\ntR.")
    assert loaded.is_absolute() and loaded.parts == ("C:\\", "data", "a.csv")


def test_the_systems_enums_go_by_name():
    members = socket.AF_INET6, signal.SIGABRT, socket.MSG_PEEK | socket.MSG_OOB
    payload = funcser.dumps(members)
    assert all(name in payload for name in (b"AF_INET6", b"SIGABRT", b"MSG_PEEK", b"MSG_OOB"))
    assert funcser.loads(payload) == members


def test_a_function_of_the_other_systems_module_is_found():
    other = b"posix" if sys.platform == "win32" else b"nt"
    assert funcser.loads(b"c" + other + b"\ngetcwd\n.") is os.getcwd


def test_a_mapped_file_can_be_replaced_and_removed(tmp_path):
    numpy = pytest.importorskip("numpy")
    path = tmp_path / "a.fs"
    funcser.save(numpy.ones(5000), path)
    mapped = funcser.restore(path, mmap=True)
    funcser.save(numpy.zeros(5000), path)
    second = funcser.restore(path, mmap=True)
    os.remove(path)
    assert (mapped.sum(), second.sum()) == (5000, 0)
