"""Read a live generator as frames that mean the same on every Python."""

from __future__ import annotations

from types import CellType, CodeType, FunctionType, TracebackType
from typing import Any, NamedTuple

from ..._python import generators as raw
from ..._python.generators import EMPTY
from . import layout
from .programs import CLOSING, START, program_of
from .resuming import Shell, resumption_of
from .running import DELEGATE, box_of, unwrapped
from .scopes import GIVEN, Scope, Unsupported
from .sites import Site, Sites


class Frame(NamedTuple):
    """A generator has one, and one more for each comprehension that it is paused in."""

    point: str
    cells: dict[str, CellType]
    variables: dict[str, Any]
    # By key, what the statements and expressions that are under way have evaluated so far.
    held: dict[str, Any]

    def shell(self) -> Shell:
        return self.point, self.cells, tuple(self.variables), tuple(self.held)

    def values(self) -> dict[str, Any]:
        return self.held | self.variables


def original_code(generator: Any) -> CodeType:
    """The code that the program wrote, even if the generator runs a variant of it."""
    box = box_of(code := raw.code_of(generator))
    return box.original if box else code


def read_frames(generator: Any, function: FunctionType) -> list[Frame]:
    """`function` has the generator's original code and its globals."""
    if raw.is_running(generator):
        raise Unsupported("it is running")
    if (made := resumption_of(generator)) and made.values is not None:
        return [
            Frame(point, cells, {k: values[k] for k in names}, {k: values[k] for k in keys})
            for (point, cells, names, keys), values in zip(made.shells, made.values, strict=True)
        ]
    frame = raw.frame_of(generator)
    last = frame.f_lasti
    program = program_of(function.__code__, function)
    box = box_of(code := raw.code_of(generator))
    sites = box.variant.sites if box else program.sites(code, function.__globals__)
    try:
        frames = _read(generator, sites, program.scope, program.source.free)
    except (LookupError, AttributeError, TypeError, StopIteration):
        raise Unsupported("its frame does not hold what its code says, or it is running") from None
    if raw.is_running(generator) or frame.f_lasti != last:
        raise Unsupported("it is running")
    if frames[0].point != START and raw.is_closing(generator):
        frames[0].held[CLOSING] = None
    return frames


def _read(generator: Any, sites: Sites, scope: Scope, free: tuple[str, ...]) -> list[Frame]:
    """`scope` is the original one, which says what counts as a variable."""
    code, last = raw.code_of(generator), raw.frame_of(generator).f_lasti
    names = raw.slot_names(code)
    depth = sites.depth_before_start(last)
    site = sites.at(last) if depth is None else None
    slots = raw.slots_of(generator, len(names) + (site.depth if site else depth or 0))
    stack = slots[len(names) :]
    outer = dict(zip(code.co_freevars, slots[len(names) - len(code.co_freevars) :], strict=False))
    own = dict(zip(names[: len(names) - len(outer)], slots, strict=False))
    if site is None:
        own = {GIVEN if name == ".0" else name: value for name, value in own.items()}
        own |= {GIVEN: layout.read_iterator(*stack)} if stack else {}
        frames = [_frame(START, scope, own, code.co_cellvars, outer, {})]
    else:
        frames = _paused_frames(generator, site, scope, own, outer, stack)
    frames[0].cells.update((name, outer[name]) for name in free if name in outer)
    if site and (point := site.levels[-1][1]).is_comprehension:
        inner = frames[-1].held.pop(DELEGATE)
        box = box_of(code := raw.code_of(inner))
        inner_sites = box.variant.sites if box else sites.inside(point.node, code)
        for frame in frames:
            scope = scope.comprehension(frame.point)
        frames += _read(inner, inner_sites, scope, ())
    return frames


def _paused_frames(
    generator: Any,
    site: Site,
    scope: Scope,
    own: dict[str, Any],
    outer: dict[str, CellType],
    stack: list[Any],
) -> list[Frame]:
    levels = _read_stack(generator, site, stack)
    scopes = [scope]
    for _, point, _ in site.levels[:-1]:
        scopes.append(scopes[-1].comprehension(point.name))
    frames = []
    # An inlined comprehension borrows slots from the frame, whose values wait on the stack.
    for index in reversed(range(len(levels))):
        held, variables, set_aside = levels[index]
        in_cells = site.cells[index] if index else raw.code_of(generator).co_cellvars
        name = site.levels[index][1].name
        frames.append(
            _frame(name, scopes[index], own | variables, in_cells, {} if index else outer, held)
        )
        own = own | set_aside
    return frames[::-1]


def _read_stack(generator: Any, site: Site, stack: list[Any]) -> list[tuple[dict[str, Any], ...]]:
    """For each level: the values held, its variables there, and those that it has set aside."""
    levels: list[tuple[dict[str, Any], ...]] = []
    position = 0
    handling: list[tuple[dict[str, Any], str]] = []
    for _, _, slots in site.levels:
        held: dict[str, Any] = {}
        tables = {layout.HELD: held, layout.VARIABLE: {}, layout.SET_ASIDE: {}}
        for slot in slots:
            values = stack[position : (position := position + slot.width)]
            if slot.use == layout.HANDLED:
                handling = [(held, slot.key or "")]
            elif slot.use == layout.PREVIOUS:
                for table, key in handling:
                    table[key] = slot.read(*values)
            elif slot.use == layout.DELEGATE:
                held[DELEGATE] = unwrapped(slot.read(*values))
            elif slot.key:
                tables[slot.use][slot.key] = unwrapped(slot.read(*values))
        levels.append(tuple(tables.values()))
    for table, key in handling:
        table[key] = raw.handled_error(generator)
    if any(value is EMPTY for level in levels for value in level[0].values()):
        raise LookupError
    return levels


def _frame(
    point: str,
    scope: Scope,
    own: dict[str, Any],
    in_cells: tuple[str, ...],
    outer: dict[str, CellType],
    held: dict[str, Any],
) -> Frame:
    frame = Frame(point, {}, {}, {key: value for key, value in held.items() if key})
    for name in scope.variables:
        if name == GIVEN and point != START:
            continue
        # A variant has some of its own variables among the free ones.
        value = outer[name] if name in outer else own.get(name, EMPTY)
        is_cell = value is not EMPTY and (name in outer or name in in_cells)
        if name in scope.captured:
            frame.cells[name] = value if is_cell else CellType(*[value][: value is not EMPTY])
            continue
        try:
            value = value.cell_contents if is_cell else value
        except ValueError:
            continue
        if value is not EMPTY:
            frame.variables[name] = value
    _drop_tracebacks(frame.variables)
    return frame


def _drop_tracebacks(variables: dict[str, Any]) -> None:
    """An exception is saved without its traceback, which `__aexit__` is also given by itself."""
    left_behind = set()
    for value in variables.values():
        link = value.__traceback__ if issubclass(type(value), BaseException) else None
        while link is not None:
            left_behind.add(link)
            link = link.tb_next
    for name, value in variables.items():
        if type(value) is TracebackType and value in left_behind:
            variables[name] = None
