"""Built-in objects other than containers, functions and exceptions."""

from __future__ import annotations

import builtins
import operator
import sys
import types
from collections import OrderedDict
from functools import partial
from types import MethodType, ModuleType

from xxhash import xxh3_128_digest

from .._code.source import plain_doc
from .._policy.locating import MAIN_MODULES, namespace_of
from .._python.hidden import shown_mapping
from .._python.versions import FROZEN_DICT, LAZY_IMPORT
from .._rebuild.names import lookup
from .._rebuild.steps import last, set_attributes
from .._types import Any
from .instances import SHARED, InstanceKind, has_own_reduce
from .kind import Copier, Copy, Describer, Kind, Reduction, Session, Task, share
from .lookup import families, family_of, is_hashable
from .owned import is_found_again
from .shapes import Shape, wrapper_attributes
from .steps import Step
from .storage import ATOM_TYPES, ATTRIBUTE, Contents, Role, stored_attributes

_DESCRIPTORS = (property, staticmethod, classmethod)
_COPIED_FROM_FUNCTION = ("__module__", "__name__", "__qualname__", "__doc__", "__annotations__")


def _builtin_function_reduce(session: Session, function: Any) -> Reduction:
    if function is builtins.__build_class__:
        session.needs_iterative_writer = True  # The builtins' own dict is being saved.
    elif type(function.__self__) is types.ModuleType:
        home = function.__module__ or "builtins"
        return session.by_name(function, home, function.__name__) or NotImplemented
    return NotImplemented


def _method_reduce(session: Session, method: Any) -> Reduction:
    function, owner = method.__func__, method.__self__
    name = getattr(function, "__name__", "")
    if name == "get_ipython" and function.__module__.startswith("IPython."):
        return families.ipython.getter_reduce(session)
    is_class = issubclass(type(owner), type)
    if _is_library_method(method) and is_found_again(session, owner):
        return lookup, (type(owner).__module__, name)
    # By name, it is the method of whichever class the reader has.
    for base in owner.__mro__ if is_class else type(owner).__mro__:
        if name in vars(base):
            found = vars(base)[name]
            if is_class and type(found) is classmethod and found.__func__ is function:
                return getattr, (owner, name)
            if found is function and not is_class:
                return types.MethodType, (Step(getattr, (base, name)), owner)
            break
    return types.MethodType, (function, owner)


def _descriptor_reduce(session: Session, descriptor: Any) -> Reduction:
    from .._rebuild.stdlib import new_as_base

    cls = type(descriptor)
    base = next(each for each in _DESCRIPTORS if issubclass(cls, each))
    state = stored_attributes(descriptor)
    if base is property:
        arguments = [vars(property)[name].__get__(descriptor) for name in ("fget", "fset", "fdel")]
        doc = descriptor.__doc__ if cls is property else state.get("__doc__")
        arguments.append(doc)
    else:
        arguments = [descriptor.__func__]
        state.pop("__annotate__", None)
        for name in _COPIED_FROM_FUNCTION:
            if name in state and (
                name == "__annotations__" or state[name] is getattr(arguments[0], name, None)
            ):
                del state[name]
    head = (cls, tuple(arguments)) if cls is base else (new_as_base, (cls, base, *arguments))
    return (*head, state, None, None, set_attributes) if state else head


def _view_reduce(session: Session, view: Any) -> Reduction:
    mapping = shown_mapping(view)
    base = OrderedDict if type(view).__name__.startswith("odict") else dict
    base = next((each for each in FROZEN_DICT if isinstance(mapping, each)), base)
    return getattr(base, type(view).__name__.partition("_")[2]), (mapping,)


def _proxy_reduce(session: Session, proxy: Any) -> Reduction:
    return types.MappingProxyType, (shown_mapping(proxy),)


def _attribute_reduce(session: Session, descriptor: Any) -> Reduction:
    owner, name = descriptor.__objclass__, descriptor.__name__
    if owner is object and name in ("__dict__", "__weakref__"):
        # From 3.15 all classes share these two, though `object` itself lacks them.
        owner = Step(type, ("Plain", (), {}))
    return operator.getitem, (Step(vars, (owner,)), name)


def _memory_reduce(session: Session, view: Any) -> Reduction:
    if view.format == "B" and view.ndim == 1:
        return bytes, (view.tobytes(),)  # Which is what callers of cloudpickle expect.
    owner, code = view.obj, _cast_code(view)
    if code is None or (0 in view.shape and view.ndim > 1):
        session.warn(
            view,
            f"Python cannot make a memoryview of format {view.format!r} and shape {view.shape} "
            "again, so it comes back as bytes.",
            "Save the object that it shows instead.",
        )
        return bytes, (view.tobytes(),)
    is_whole = view.c_contiguous and view.nbytes == memoryview(owner).nbytes
    if not (is_whole and family_of(type(owner)).role == Role.BUFFER):
        owner = (bytes if view.readonly else bytearray)(view.tobytes())
    raw = Step(memoryview.cast, (Step(memoryview, (owner,)), "B"))
    typed = memoryview.cast, (raw, code, view.shape) if view.nbytes else (raw, code)
    return (memoryview.toreadonly, (Step(*typed),)) if view.readonly else typed


def _cast_code(view: Any) -> str | None:
    """The format that `cast` takes for the same items, if there is one."""
    code: str = view.format.lstrip("@=" + ("<" if sys.byteorder == "little" else ">"))
    try:
        fits = memoryview(bytes(view.itemsize)).cast(code).itemsize == view.itemsize  # type: ignore[call-overload]
    except (TypeError, ValueError):
        return None
    return code if fits else None


def _super_reduce(session: Session, proxy: Any) -> Reduction:
    return super, tuple(vars(super)[name].__get__(proxy) for name in ("__thisclass__", "__self__"))


def _is_library_method(method: Any) -> bool:
    """Such as `random.random`, a method of an instance that its module keeps."""
    home = str(type(method.__self__).__module__)
    name = getattr(method, "__name__", "")
    return home not in MAIN_MODULES and namespace_of(sys.modules.get(home)).get(name) is method


def _method_copy(copier: Copier, obj: MethodType) -> Task:
    function, owner, memo = obj.__func__, obj.__self__, copier.memo
    if _is_library_method(obj) and id(owner) not in memo:
        return
    yield owner
    if not _is_of_class(function, owner):
        yield function
        function = memo.get(id(function), function)
    memo.setdefault(id(obj), MethodType(function, memo.get(id(owner), owner)))


def _is_of_class(function: Any, owner: Any) -> bool:
    bases = type(owner).__mro__ + (owner.__mro__ if issubclass(type(owner), type) else ())
    name = getattr(function, "__name__", "")
    return any(vars(base).get(name) is function for base in bases) or any(
        each is function or (type(each) is classmethod and each.__func__ is function)
        for base in bases[:-1]
        for each in vars(base).values()
    )


def _builtin_copy(copier: Copier, obj: Any) -> Task | None:
    owner = obj.__self__
    if type(owner) in ATOM_TYPES or type(owner) is ModuleType or issubclass(type(owner), type):
        return None
    if _is_library_method(obj) and id(owner) not in copier.memo:
        return None
    for base in type(owner).__mro__:
        descriptor = vars(base).get(obj.__name__)
        is_native = type(descriptor).__name__ in ("method_descriptor", "wrapper_descriptor")
        if is_native and descriptor.__get__(owner) == obj:  # type: ignore[union-attr]
            return _rebind(copier, obj, descriptor)
    return None  # A compiled function whose `__self__` is its own private data.


def _rebind(copier: Copier, obj: Any, descriptor: Any) -> Task:
    owner = obj.__self__
    yield owner
    made = copier.memo.get(id(owner), owner)
    copier.memo.setdefault(id(obj), obj if made is owner else descriptor.__get__(made))


def _property_copy(copier: Copier, obj: property) -> Task:
    parts = [obj.fget, obj.fset, obj.fdel]
    yield from parts
    made = [copier.memo.get(id(part), part) for part in parts]
    if made != parts:
        copier.memo.setdefault(id(obj), property(made[0], made[1], made[2], obj.__doc__))


def _memory_copy(copier: Copier, obj: Any) -> Task:
    owner = obj.obj
    yield owner
    made = copier.memo.get(id(owner), owner)
    if made is not owner:
        whole = memoryview(made)
        if obj.nbytes != whole.nbytes or not obj.c_contiguous:
            raise TypeError("a memoryview does not tell which part of its buffer it shows")
        view = whole.cast("B").cast(obj.format, obj.shape) if obj.nbytes else whole
        copier.memo[id(obj)] = view.toreadonly() if obj.readonly else view


def _descriptor_shape(describer: Describer, obj: Any) -> Shape:
    state = stored_attributes(obj)
    if isinstance(obj, property):
        functions = [vars(property)[name].__get__(obj) for name in ("fget", "fset", "fdel")]
        inside = Shape(
            "accessors", (*functions, plain_doc(obj.__doc__)), names=(".fget", ".fset", ".fdel")
        )
    else:
        inside = Shape("wrapped", (obj.__func__,), names=("",))
        if state.get("__name__") == getattr(obj.__func__, "__name__", None):
            state.pop("__name__", None)
    return Shape("descriptor", (type(obj), inside, wrapper_attributes(state)), mutable=True)


def _bytearray_copy(copier: Copier, obj: bytearray) -> None:
    copier.memo[id(obj)] = obj.copy()


def _bytearray_shape(describer: Describer, obj: bytearray) -> Shape:
    return Shape("bytearray", (xxh3_128_digest(obj),), mutable=True)


class _BufferKind(InstanceKind):
    """`bytearray` and `array.array`."""

    role = Role.BUFFER

    def copier(self, cls: Any) -> Copy:
        hook = getattr(cls, "__deepcopy__", None)
        if type(hook) is types.MethodDescriptorType and hook.__objclass__ is not cls:
            return partial(Kind.copy, self)  # The base's hook would give a plain array.
        return super().copier(cls)

    def fits(self, saved: Any, live: Any) -> bool:
        return getattr(saved, "typecode", None) == getattr(live, "typecode", None)


_BUFFER = _BufferKind()
_DESCRIPTOR = Kind(
    _descriptor_reduce, shape=_descriptor_shape, covers=lambda cls: not has_own_reduce(cls, object)
)
_VIEW = Kind(_view_reduce)
_LAYOUT = Kind(_attribute_reduce, copy=share, copies_first=True)
_KINDS: dict[Any, Kind] = {
    **dict.fromkeys((*ATOM_TYPES, object, types.EllipsisType, types.NotImplementedType), SHARED),
    **dict.fromkeys(
        (types.MemberDescriptorType, types.MethodDescriptorType, types.WrapperDescriptorType),
        SHARED,
    ),
    **dict.fromkeys((types.GetSetDescriptorType, types.ClassMethodDescriptorType), _LAYOUT),
    **{
        type(getattr(mapping, name)()): _VIEW
        for mapping in ({}, OrderedDict())  # type: ignore[var-annotated]
        for name in ("keys", "values", "items")
    },
    **{
        cls: Kind(lambda session, lazy: (last, (lazy.resolve(),)), copy=share, copies_first=True)
        for cls in LAZY_IMPORT
    },
    types.BuiltinFunctionType: Kind(
        _builtin_function_reduce, copy=_builtin_copy, copies_first=True, role=Role.ROUTINE
    ),
    types.MethodWrapperType: InstanceKind(copy=_builtin_copy, copies_first=True),
    types.MethodType: Kind(
        _method_reduce,
        copy=_method_copy,
        copies_first=True,
        role=Role.METHOD,
        read=lambda obj: Contents([], [], {"__func__": obj.__func__, "__self__": obj.__self__}),
        make=lambda cls, contents: cls(*contents.attributes.values()),
        fits=lambda saved, live: saved.__func__.__name__ == live.__func__.__name__,
    ),
    types.MappingProxyType: Kind(_proxy_reduce),
    property: Kind(
        _descriptor_reduce, copy=_property_copy, copies_first=True, shape=_descriptor_shape
    ),
    bytearray: _BufferKind(copy=_bytearray_copy, copies_first=True, shape=_bytearray_shape),
    memoryview: Kind(
        _memory_reduce,
        copy=_memory_copy,
        copies_first=True,
        parts=lambda view: iter([(ATTRIBUTE, "obj", view.obj)]),
    ),
    super: Kind(_super_reduce, supersedes="copyreg"),
}


def kind_for(cls: type) -> Kind | None:
    if is_hashable(cls) and cls in _KINDS:
        return _KINDS[cls]
    if issubclass(cls, (types.GenericAlias, types.UnionType)):
        return families.hints.HINT  # type: ignore[no-any-return]
    if issubclass(cls, (bytearray, getattr(sys.modules.get("array"), "array", ()))):
        return _BUFFER
    return _DESCRIPTOR if issubclass(cls, _DESCRIPTORS) else None
