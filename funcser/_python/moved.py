"""Where one supported Python, or numpy, keeps what another keeps elsewhere."""

from __future__ import annotations

# Modules that were renamed whole.
MODULES = {
    "_compression": ("compression._common._streams",),
    "compression._common._streams": ("_compression",),
    "importlib._adapters": ("importlib.resources._adapters",),
    "importlib._common": ("importlib.resources._common",),
    "importlib.readers": ("importlib.resources.readers",),
    "importlib.resources._adapters": ("importlib._adapters",),
    "importlib.resources._common": ("importlib._common",),
    "importlib.resources.readers": ("importlib.readers",),
    "importlib.resources.simple": ("importlib.simple",),
    "math.integer": ("math",),
    "pathlib._local": ("pathlib",),
    "profiling.tracing": ("cProfile",),
    "re._compiler": ("sre_compile",),
    "re._constants": ("sre_constants",),
    "re._parser": ("sre_parse",),
    "sre_compile": ("re._compiler",),
    "sre_constants": ("re._constants",),
    "sre_parse": ("re._parser",),
    **{
        f"{package}.{name}": (f"{other}.{name}",)
        for package, other in (("numpy.core", "numpy._core"), ("numpy._core", "numpy.core"))
        for name in ("multiarray", "numeric", "_multiarray_umath")
    },
}
# Modules that some names have left, or have yet to reach.
_NEIGHBOURS = {
    "_asyncio": ("asyncio",),
    "_collections_abc": ("collections.abc",),
    "_ctypes": ("ctypes",),
    "_datetime": ("datetime",),
    "_decimal": ("decimal",),
    "_functools": ("functools",),
    "_heapq": ("heapq",),
    "_py_warnings": ("warnings",),
    "_pyrepl.pager": ("pydoc",),
    "_sha2": ("_sha256", "_sha512"),
    "_sha256": ("_sha2",),
    "_sha512": ("_sha2",),
    "_typing": ("typing", "typing_extensions"),
    "annotationlib": ("typing", "inspect"),
    "collections": ("_collections",),
    "genericpath": ("os.path",),
    "importlib.abc": ("importlib.resources.abc",),
    "importlib.resources._functional": ("importlib.resources",),
    "importlib.resources._legacy": ("importlib.resources",),
    "importlib.resources.abc": ("importlib.abc",),
    "nt": ("os",),
    "posix": ("os",),
    "pathlib": ("pathlib._local",),
    "pathlib._abc": ("pathlib",),
    "typing": ("typing_extensions",),
    "zipfile": ("zipfile._path",),
    "zipfile._path": ("zipfile",),
}
_NAMES = {
    ("_frozen_importlib_external", "NamespaceLoader"): (
        "_frozen_importlib_external",
        "_NamespaceLoader",
    ),
    ("_heapq", "heapify_max"): ("heapq", "_heapify_max"),
    ("_heapq", "heappop_max"): ("heapq", "_heappop_max"),
    ("_heapq", "heapreplace_max"): ("heapq", "_heapreplace_max"),
    ("_thread", "lock"): ("_thread", "LockType"),
    ("enum", "EnumDict"): ("enum", "_EnumDict"),
    ("enum", "EnumType"): ("enum", "EnumMeta"),
    ("nt", "_path_normpath"): ("ntpath", "normpath"),
    ("nt", "_path_splitroot_ex"): ("ntpath", "splitroot"),
    ("posix", "_path_normpath"): ("posixpath", "normpath"),
    ("posix", "_path_splitroot_ex"): ("posixpath", "splitroot"),
    ("re", "Pattern.prefixmatch"): ("re", "Pattern.match"),
    ("re", "PatternError"): ("re", "error"),
    ("re", "prefixmatch"): ("re", "match"),
}


def other_places(home: str, qualname: str) -> list[tuple[str, str]]:
    """The other (module, name) pairs that mean the same, likeliest first."""
    places = [(other, qualname) for other in MODULES.get(home, ()) + _NEIGHBOURS.get(home, ())]
    return [_NAMES[home, qualname], *places] if (home, qualname) in _NAMES else places


# One spelling for what the supported Pythons keep in different places.
_SAME_MODULES = {
    **{name: _NEIGHBOURS[name][0] for name in ("_collections_abc", "_typing", "_functools")},
    **{name: _NEIGHBOURS[name][0] for name in ("_py_warnings", "_ctypes")},
    **{name: MODULES[name][0] for name in ("math.integer", "profiling.tracing", "sre_compile")},
    "importlib._common": "importlib.resources",
    **{name: name[1:] for name in ("_datetime", "_decimal", "_operator", "_io", "_heapq")},
    **{name: name[1:] for name in ("_bisect", "_struct", "_warnings")},
    **{name: MODULES[name][0] for name in ("sre_constants", "sre_parse")},
    "importlib.resources.abc": "importlib.abc",
}
_SAME_NAMES = {
    **{older: newer for newer, older in _NAMES.items() if newer[0] in ("enum", "re")},
    **{newer: older for newer, older in _NAMES.items() if newer[0] in ("nt", "posix")},
    **{("posixpath", name): ("genericpath", name) for name in ("isjunction", "islink", "lexists")},
    **{("_asyncio", name): ("asyncio.tasks", name) for name in ("all_tasks", "current_task")},
    ("annotationlib", "get_annotations"): ("inspect", "get_annotations"),
    ("ctypes", "c_buffer"): ("ctypes", "create_string_buffer"),
    ("annotationlib", "ForwardRef"): ("typing", "ForwardRef"),
    ("_thread", "lock"): ("", "lock"),
    ("_thread", "allocate_lock"): ("", "lock"),
    ("", "UnionType"): ("typing", "Union"),
    ("types", "UnionType"): ("typing", "Union"),
}


def same_everywhere(home: str, qualname: str | None) -> tuple[str, str | None]:
    """The one (module, name) pair that every Python's place for this object maps to."""
    home = _SAME_MODULES.get(home, home)
    return _SAME_NAMES.get((home, qualname or ""), (home, qualname))
