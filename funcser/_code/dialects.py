"""Keep a definition's meaning where the language changed between writer and reader."""

from __future__ import annotations

import _ast

from .._python.versions import MINOR, SINCE
from .._types import Any
from .meanings import keep_meanings
from .syntax import FUTURE_ANNOTATIONS, children, walk
from .templates import (
    COMPREHENSIONS,
    FUNCTIONS,
    SCOPES,
    apply,
    expression,
    run_at_definition,
    template,
    text_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .source import Source

_INLINED_COMPREHENSIONS = SINCE["inlined comprehensions"]
_DEDENTED_DOCSTRINGS, _LAZY_ANNOTATIONS = SINCE["dedented docstrings"], SINCE["lazy annotations"]


def translate(node: Any, source: Source) -> None:
    """Change `node` so that it does here what it did on the writer."""
    writer = source.minor
    if source.tree and writer > MINOR:
        from .lowering import lower

        lower(node, source, MINOR)
    keep_meanings(node, source)
    if MINOR < _INLINED_COMPREHENSIONS <= writer and "super" in source.text:
        _spell_out_super(node, None, inlined=False)
    if isinstance(node, (_ast.expr, _ast.Expression)):
        return
    if MINOR < _DEDENTED_DOCSTRINGS <= writer:
        _dedent_docstring(node, None)
        apply(_dedent_docstring, node, node)
    if writer < _DEDENTED_DOCSTRINGS <= MINOR and source.optimize < 2:
        apply(_keep_docstring, node, node)
    if not source.flags & FUTURE_ANNOTATIONS:
        if MINOR < _LAZY_ANNOTATIONS <= writer:
            apply(_guard_annotations, node, node)
        if writer < _LAZY_ANNOTATIONS <= MINOR:
            apply(_force_annotations, node, node)


def _spell_out_super(node: Any, first: str | None, inlined: bool) -> None:
    """Before 3.12 a comprehension is a function of its own, in which a bare super() fails."""
    if isinstance(node, (*FUNCTIONS, _ast.Lambda)):
        positional = node.args.posonlyargs + node.args.args
        first, inlined = positional[0].arg if positional else None, False
    elif isinstance(node, _ast.ClassDef):
        first = None
    elif inlined and first and _is_bare_super(node):
        node.args = expression(f"__class__, {first}", node).elts
    for child in children(node):
        _spell_out_super(child, first, inlined or isinstance(node, COMPREHENSIONS))


def _is_bare_super(node: Any) -> bool:
    return isinstance(node, _ast.Call) and getattr(node.func, "id", "") == "super" and not node.args


def _docstring(node: Any) -> Any:
    if isinstance(node, (*SCOPES, _ast.Module)) and node.body:
        value = node.body[0].value if isinstance(node.body[0], _ast.Expr) else None
        if isinstance(value, _ast.Constant) and type(value.value) is str:
            return value
    return None


def _dedent(text: str) -> str:
    first, *rest = text.expandtabs().split("\n")
    counted = [line for line in rest if line.strip(" ")]
    margin = min((len(line) - len(line.lstrip(" ")) for line in counted), default=0)
    return "\n".join([first.lstrip(" "), *(line[margin:] for line in rest)])


def _dedent_docstring(statement: Any, scope: Any) -> list[Any]:
    if constant := _docstring(statement):
        constant.value = _dedent(constant.value)
    return [statement]


def _keep_docstring(statement: Any, scope: Any) -> list[Any]:
    constant = _docstring(statement)
    if constant and _dedent(constant.value) != constant.value:
        if isinstance(statement, _ast.ClassDef):
            statement.body[:1] = template(f"__doc__ = {constant.value!r}", constant)
        else:
            run_at_definition(statement, f"f.__setattr__('__doc__', {constant.value!r})")
    return [statement]


def _annotated(function: Any) -> list[tuple[Any, str]]:
    """List the places in a def that hold an annotation other than a constant."""
    places = [(argument, "annotation") for argument in children(function.args)]
    return [
        (owner, field)
        for owner, field in [*places, (function, "returns")]
        if not isinstance(getattr(owner, field, None), (type(None), _ast.Constant))
    ]


def _force_annotations(statement: Any, scope: Any) -> list[Any]:
    """Evaluate annotations at once, as the writer did: later, their names may mean other things."""
    if isinstance(statement, FUNCTIONS) and _annotated(statement):
        run_at_definition(statement, "f.__annotations__")
    elif isinstance(statement, _ast.ClassDef) and hasattr(statement, "annotated"):
        start = 1 if _docstring(statement) else 0
        statement.body[start:start] = template("__annotations__ = {}", statement)
    elif isinstance(statement, _ast.AnnAssign) and isinstance(scope, _ast.ClassDef):
        return _store_annotation(statement, scope) if statement.simple else [statement]
    return [statement]


def _store_annotation(statement: Any, owner: Any) -> list[Any]:
    owner.annotated = True
    name = key = statement.target.id
    if name.startswith("__") and not name.endswith("__") and owner.name.strip("_"):
        key = f"_{owner.name.lstrip('_')}{name}"
    assign = template(f"{name} = VALUE", statement, VALUE=statement.value)
    store = template(f"__annotations__[{key!r}] = TYPE", statement, TYPE=statement.annotation)
    return assign + store if statement.value else store


def _guard_annotations(statement: Any, scope: Any) -> list[Any]:
    """The writer evaluated annotations only on demand, so here one that fails becomes its text."""
    if isinstance(statement, FUNCTIONS):
        before, after = [], []
        for index, (owner, field) in enumerate(_annotated(statement)):
            name = f"__annotation_{index}__"
            guard, replacement = _guard(getattr(owner, field), name, statement)
            setattr(owner, field, replacement)
            before += guard
            after += template(f"del {name}", statement)
        return [*before, statement, *after]
    if not isinstance(statement, _ast.AnnAssign) or isinstance(scope, FUNCTIONS):
        return [statement]
    annotation = statement.annotation
    statement.annotation = expression(repr(text_of(annotation)), annotation)
    if not statement.simple:
        return [statement]
    text = f"try: {text_of(statement.target)}: TYPE\nexcept Exception: pass"
    return [statement, *template(text, statement, TYPE=annotation)]


def _guard(annotation: Any, name: str, function: Any) -> tuple[list[Any], Any]:
    """Give statements that set the variable `name`, and the annotation that then uses it."""
    text, value = text_of(annotation), annotation
    if isinstance(annotation, _ast.Starred):
        value = expression("[*ITEMS][0]", annotation, ITEMS=annotation.value)
    parameters = {parameter.name for parameter in getattr(function, "type_params", ())}
    names = {node.id for node in walk(annotation) if isinstance(node, _ast.Name)}
    if names & parameters:
        # Type parameters exist only inside the def, so only the other names can be tried first.
        probe = f"try: {name} = [{', '.join(sorted(names - parameters))}]"
        guard = template(f"{probe}\nexcept NameError: {name} = None", function)
        return guard, expression(f"{text!r} if {name} is None else TYPE", annotation, TYPE=value)
    guard = template(
        f"try: {name} = TYPE\nexcept Exception: {name} = {text!r}", function, TYPE=value
    )
    return guard, expression(name, annotation)
