"""Find text for a live code object, and accept it only if it compiles to that very code."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from types import CodeType

from .._python.runtime import imported
from .._types import Any
from . import evidence, texts
from .names import nested_codes
from .scaffold import compile_node, compile_source
from .source import EVAL, EXEC, SINGLE, Source
from .syntax import COMPILE_ERRORS, parse_definition, require_stack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .locate import Candidate, Text

_FUNCTION_FLAGS = 0x3
# Lines do not tell where in recovered text a definition is. Past these, it is decompiled anew.
_MOST_NAMESAKES = 16


def capture(code: CodeType, namespace: dict[str, Any] | None = None) -> Source | str:
    """Give verified source for `code`, or the reason that there is none."""
    found = find_source(code, namespace)
    if isinstance(found, Source):
        return found
    from .recover import recover

    recovered = recover(code)
    return recovered if isinstance(recovered, Source) else f"{found}; {recovered}"


def find_source(code: CodeType, namespace: dict[str, Any] | None = None) -> Source | str:
    """Like `capture`, without decompiling."""
    namespace = namespace or {}
    seen = []
    for text in texts.texts_for(code, namespace):
        if source := _search(code, namespace, text):
            return source
        seen.append(text)
    if recording := imported(f"{__package__}.recording"):
        source = recording.find(
            code, lambda data: _search(code, namespace, texts.from_content(data))
        )
        if isinstance(source, Source):
            return source
    if seen and texts.forget_file(code.co_filename):
        return find_source(code, namespace)
    for text in seen:
        if source := _verify(code, namespace, text, text.moved_candidates(code)):
            return source
    require_stack()
    if seen and not code.co_filename.startswith("<"):
        return (
            f"the text at {code.co_filename}:{code.co_firstlineno} does not compile to this code "
            "(the file was edited, or the code was rewritten)"
        )
    return (
        f"no text was found for {code.co_filename!r} "
        "(for generated code, turn on funcser.record_source() before it is compiled)"
    )


def _search(code: CodeType, namespace: dict[str, Any], text: Text) -> Source | None:
    if code.co_flags & _FUNCTION_FLAGS:
        if text.origin and text.origin.lines:
            return _verify(code, namespace, text, text.named(code.co_name)[:_MOST_NAMESAKES])
        return _verify(code, namespace, text, text.candidates(code))
    if code.co_name != "<module>" or not text.lines:
        return None
    whole = {"text": "\n".join([*text.lines, ""]), "span": (), "first_line": 1}
    modes = [(0, {**whole, "kind": kind}) for kind in (EXEC, EVAL, SINGLE)]
    return _verify(code, namespace, text, modes)


def _verify(
    code: CodeType, namespace: dict[str, Any], text: Text, candidates: Iterable[Candidate]
) -> Source | None:
    rewritten = any("@pytest_ar" in member.co_names for member in nested_codes(code))
    for row, shape in candidates:
        context = evidence.context_of(code, text.guess_qualname(row, code.co_name))
        found = Source(**{**context, **shape})
        if text.origin and text.origin.lines:
            from .numbering import inherit

            try:
                found = inherit(found, row, text.origin)
            except COMPILE_ERRORS:
                continue
        for source in _readings(code, found, text.origin):
            try:
                made = (
                    _compile_as_pytest(source, namespace) if rewritten else compile_source(source)
                )
            except COMPILE_ERRORS:
                break
            if evidence.same_code(code, made):
                return source
    return None


def _readings(code: CodeType, source: Source, origin: Source | None) -> Iterator[Source]:
    """Yield the ways in which one text may have been compiled, likeliest first."""
    levels = [min(sys.flags.optimize, 2), 0, 1, 2]
    if origin:
        source = source.replace(
            filename=origin.filename, minor=origin.minor, recovered=origin.recovered
        )
        levels = [origin.optimize]
    classes = evidence.class_names(code, source.text, source.scope)
    for optimize in dict.fromkeys(levels):
        for class_name in classes:
            yield source.replace(optimize=optimize, class_name=class_name)
    imported, doubtful = evidence.imported_names(code)
    for name in doubtful:
        yield source.replace(optimize=levels[0], class_name=classes[0], imported=(*imported, name))


def _compile_as_pytest(source: Source, namespace: dict[str, Any]) -> CodeType:
    return compile_node(
        parse_definition(source), source, source.filename, pytest_rewrite(source, namespace)
    )


def pytest_rewrite(source: Source, namespace: dict[str, Any]) -> Callable[[Any], None]:
    """Rewrites asserts as pytest did to the live code. The reader gets the plain ones."""
    rewriter = sys.modules.get("_pytest.assertion.rewrite")
    if rewriter is None:
        raise ValueError("pytest is not imported")

    def rewrite(module: Any) -> None:
        text = ("\n" * (source.first_line - 1) + source.text).encode()
        config = getattr(namespace.get("__loader__"), "config", None)
        # Without a path, it does not warn a second time about asserts that are always true.
        rewriter.rewrite_asserts(module, text, None, config)

    return rewrite
