"""Read a code object as a graph of operations, free of layout.

The comparison trusts this graph, so each step here has to keep behaviour exactly.
"""

from __future__ import annotations

import dis
from types import CodeType
from typing import Any, NamedTuple

from ..._python import opcodes
from ..._python.opcodes import DIALECT, ENDS, Operation
from .limits import Budget, Unrecoverable

_COST = 6  # of reading one instruction, in the steps of the later stages


class Step:
    """One operation. A BRANCH goes to `next` if its operand is true, and to `jump` if not."""

    __slots__ = ("op", "arg", "next", "jump", "handler", "offset", "line", "columns")

    def __init__(self, op: str, arg: Any, offset: int = 0, line: int = 0) -> None:
        self.op = op
        self.arg = arg
        self.next: Any = None
        self.jump: Any = None
        # A CATCH step, whose argument is the stack depth that it restores.
        self.handler: Any = None
        self.offset = offset
        self.line = line
        self.columns: Any = None


class _State(NamedTuple):
    depth: int
    nulls: frozenset[int]  # the stack slots that pad calls
    blocks: tuple[Step, ...]  # 3.10 keeps its handlers on a stack, instead of in a table


def read(code: CodeType, budget: Budget) -> Step:
    """Give the first step of `code`."""
    units = code.co_code[::2]
    budget.spend(_COST * (len(units) - units.count(0)))  # zero is a cache entry
    return simplified(Reader(code))


def simplified(reader: Reader) -> Step:
    """Drop the jumps from what `reader` has read, and give the first step that is left."""
    entry = Step("START", None)
    entry.next = reader.heads[0]
    steps = _without_jumps([entry, *reader.steps])
    for simplify in _SIMPLIFICATIONS:
        for step in steps:
            simplify(step)
    _without_jumps(steps)
    first: Step = entry.next
    while first.op == "MAKE_CELL":
        first = first.next
    return first


class Reader:
    """Follows every path once, to learn what is on the stack at each instruction."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.raws = list(dis.get_instructions(code))
        self.index = {raw.offset: index for index, raw in enumerate(self.raws)}
        self.heads: list[Step] = []
        line = code.co_firstlineno
        for raw in self.raws:
            line, columns = opcodes.site_of(raw, line)
            self.heads.append(Step("JUMP", None, raw.offset, line))
            self.heads[-1].columns = columns
        self.steps = list(self.heads)
        self.entries = {
            offset: entry
            for entry in opcodes.exception_table(code)
            for offset in range(entry.start, entry.end, 2)
        }
        self.catches: dict[tuple[int, int, bool], Step] = {}
        self.pending: list[tuple[int, _State]] = []
        # The stack's depth before each instruction that can be reached, by its offset.
        self.depths: dict[int, int] = {}
        self._reach(0, _State(0, frozenset(), ()))
        while self.pending:
            self._visit(*self.pending.pop())

    def _reach(self, index: int, state: _State) -> Step:
        if index >= len(self.raws):
            raise Unrecoverable("bytecode that runs past its end")
        if self.raws[index].offset not in self.depths:
            self.depths[self.raws[index].offset] = state.depth
            self.pending.append((index, state))
        return self.heads[index]

    def _add(self, op: str, arg: Any, like: Step) -> Step:
        step = Step(op, arg, like.offset, like.line)
        step.columns, step.handler = like.columns, like.handler
        self.steps.append(step)
        return step

    def _visit(self, index: int, state: _State) -> None:
        raw, step = self.raws[index], self.heads[index]
        if raw.opname in ("POP_BLOCK", "POP_EXCEPT") and state.blocks:
            state = state._replace(blocks=state.blocks[:-1])
        step.handler = state.blocks[-1] if state.blocks else self._table_handler(index, state)
        for position, (op, arg) in enumerate(self._operations(index, state)):
            if position:
                step.next = self._add(op, arg, step)
                step = step.next
            step.op, step.arg = op, arg
        if step.op in ENDS:
            return
        if raw.opname.startswith("SETUP_") and raw.opcode in opcodes.JUMPS:
            state = state._replace(blocks=(*state.blocks, self._block_handler(raw, step, state)))
        elif raw.opcode in opcodes.JUMPS and step.op != "END_ASYNC_FOR":
            step.jump = self._follow_jump(raw, state)
            if step.op == "JUMP":
                step.next, step.jump = step.jump, None
                return
        step.next = self._reach(index + 1, _after(raw, state, jump=False))
        if step.op == "BRANCH":
            _set_branch(step, step.arg, step.jump, step.next)

    def _follow_jump(self, raw: dis.Instruction, state: _State) -> Step:
        target, state = self.index[raw.argval], _after(raw, state, jump=True)
        if raw.opname == "FOR_ITER" and DIALECT.after_exhaustion:
            if self.raws[target].opname != "END_FOR":
                raise Unrecoverable("a loop that no compiler wrote")
            for skipped in self.raws[target : target + DIALECT.after_exhaustion]:
                state = _after(skipped, state, jump=False)
            target += DIALECT.after_exhaustion
        return self._reach(target, state)

    def _operations(self, index: int, state: _State) -> list[Operation]:
        raw = self.raws[index]
        if raw.opname in ("CALL", "CALL_KW"):
            count = raw.argval
            callee = state.depth - count - 2 - (raw.opname == "CALL_KW")
            # Without padding, the slot after the callable holds one more argument.
            count += state.nulls.isdisjoint((callee, callee + 1))
            return [("CALL_KW" if self._has_keyword_names(index) else raw.opname, count)]
        if raw.opname == "CALL_FUNCTION_EX" and raw.arg is None:
            return [("CALL_EX", int(state.depth - 1 not in state.nulls))]
        return opcodes.translate(raw, self.code)

    def _has_keyword_names(self, index: int) -> bool:
        index -= 1
        while self.raws[index].opname in ("PRECALL", "EXTENDED_ARG"):
            index -= 1
        return self.raws[index].opname == "KW_NAMES"

    def _table_handler(self, index: int, state: _State) -> Step | None:
        raw = self.raws[index]
        entry = self.entries.get(raw.offset)
        if entry is None and raw.opname.startswith("POP_JUMP") and not DIALECT.branches_raise:
            # The table may leave out a jump that cannot raise; it belongs with its operand.
            while self.raws[index - 1].opname == "EXTENDED_ARG":
                index -= 1
            entry = self.entries.get(self.raws[index - 1].offset)
        if entry is None:
            return None
        key = entry.target, entry.depth, entry.lasti
        if key not in self.catches:
            nulls = frozenset(slot for slot in state.nulls if slot < entry.depth)
            caught = _State(entry.depth + entry.lasti + 1, nulls, ())
            target = self._reach(self.index[entry.target], caught)
            self.catches[key] = self._add("CATCH", key[1:], target)
            self.catches[key].next = target
        return self.catches[key]

    def _block_handler(self, raw: dis.Instruction, setup: Step, state: _State) -> Step:
        """Give a 3.10 handler the steps that later versions spell out."""
        index, caught = self.index[raw.argval], _after(raw, state, jump=True)
        catch = self._add("CATCH", caught.depth, setup)
        if self.raws[index].opname == "END_ASYNC_FOR":
            catch.next = self._reach(index, caught)
            return catch
        cleanup = self._add("CATCH", None, setup)
        cleanup.next = self._add("RERAISE", None, setup)
        catch.next = self._add("PUSH_EXC_INFO", None, self.heads[index])
        catch.next.handler = cleanup
        catch.next.next = self._reach(index, caught._replace(blocks=(*state.blocks, cleanup)))
        return catch


def _after(raw: dis.Instruction, state: _State, jump: bool) -> _State:
    depth, nulls = state.depth + opcodes.stack_effect(raw, jump), state.nulls
    if nulls:
        # A call leaves its result in the lowest of its slots, which may have been the padding.
        limit = depth - (raw.opname in ("CALL", "CALL_KW", "CALL_FUNCTION_EX", "CALL_METHOD"))
        nulls = frozenset(slot for slot in nulls if slot < limit)
    if opcodes.pushes_null(raw):
        below = raw.opname == "LOAD_GLOBAL" and opcodes.NULL_FIRST
        nulls |= {depth - 1 - below}
    return _State(depth, nulls, state.blocks)


def _set_branch(step: Step, when: bool, target: Step, otherwise: Step) -> None:
    step.op, step.arg = "BRANCH", None
    step.next, step.jump = (target, otherwise) if when else (otherwise, target)


def _without_jumps(steps: list[Step]) -> list[Step]:
    for step in steps:
        if step.op != "JUMP":
            step.next, step.jump = _land(step.next), _land(step.jump)
    return [step for step in steps if step.op != "JUMP"]


def _land(step: Step | None) -> Step | None:
    """Follow jumps. A cycle of nothing else is kept as SPIN, since a signal can still end it."""
    passed: dict[Step, None] = {}
    while step is not None and step.op == "JUMP":
        if step in passed:
            step = next(reversed(passed))
            step.op, step.next = "SPIN", step
            break
        passed[step] = None
        step = step.next
    for jump in passed:
        jump.next = step
    return step


def _absorb_negation(step: Step) -> None:
    """Drop the truth tests that a following one repeats on a bool."""
    if step.op != "NOT":
        return
    following = step.next
    _absorb_negation(following)
    if following.op == "BRANCH":
        _set_branch(step, True, following.jump, following.next)
    elif _is_truth_test(step) and following.next.op == "NOT" and not _is_truth_test(following.next):
        step.next = following.next.next


def _is_truth_test(step: Step) -> bool:
    return bool(step.next.op == "NOT" and step.next.offset == step.offset)


def _drop_unused_result(step: Step) -> None:
    if step.op == "KEEP" and step.jump.op == "POP":
        _set_branch(step, step.arg, step.jump.next, step.next)


def _find_short_circuit(step: Step) -> None:
    """Read "copy, branch, drop" as KEEP, which jumps with its operand or goes on without it."""
    if (step.op, step.arg) != ("COPY", 1) or step.next.op != "BRANCH":
        return
    branch = step.next
    if branch.next.op == "POP":
        step.op, step.arg, step.next, step.jump = "KEEP", False, branch.next.next, branch.jump
    elif branch.jump.op == "POP":
        step.op, step.arg, step.next, step.jump = "KEEP", True, branch.jump.next, branch.next
    else:
        return
    step.handler = branch.handler


def _decide_constant_test(step: Step) -> None:
    """From 3.14 a test such as `if 2 % 2` is folded too late for its branch to be dropped."""
    if step.op == "CONST" and step.next.op == "BRANCH" and type(step.arg) in (int, bool, str):
        step.op, step.next = "JUMP", step.next.next if step.arg else step.next.jump


_SIMPLIFICATIONS = (
    _absorb_negation,
    _find_short_circuit,
    _drop_unused_result,
    _absorb_negation,
    _decide_constant_test,
)
