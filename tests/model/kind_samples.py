"""A sample of every kind: how to make it for a number `n`, and what to look at in it, as `v`."""

from typing import NamedTuple


class Sample(NamedTuple):
    make: str
    look: str
    needs: str = ""
    since: int = 10
    until: int = 99
    # Operations whose result behaves the same but is built otherwise, and so has another digest.
    rebuilt: str = ""
    # Whether a restore keeps the live one, as it does with what belongs to the process.
    is_resource: bool = False


ALL = "load copy restore"
PRELUDE = """
import _thread, argparse, array, ast, collections, contextlib, contextvars, copyreg, dataclasses
import datetime, enum, fractions, functools, html.parser, io, itertools, json, logging, os, pathlib
import csv, ctypes, queue, random, re, struct, sys, threading, types, typing, weakref
import funcser

class Plain:
    def __init__(self, n): self.n = [n]
    def get(self, *ignored): return self.n[0]
class Reopened(set): pass
class Listed(Exception): pass
def reopened(n): return Reopened([n])
funcser.register_recipe(Reopened, lambda obj: funcser.Plan(reopened, (min(obj),)))
copyreg.pickle(Listed, lambda obj: (Listed, obj.args[:1]))
class Tally(collections.Counter):
    def __init__(self, unit): self.unit = unit
class Metres(float):
    def __new__(cls, text): return super().__new__(cls, text.removesuffix("m"))
class Colour(enum.Enum):
    RED, GREEN = 1, 2
class Shipper(logging.Handler): pass
class Dispatching:
    @functools.singledispatchmethod
    def which(self, x): return "any"
Point = collections.namedtuple("Point", "x y")

def adder(n): return lambda x: x + n
def cell(n): return types.CellType([n])
def module(n):
    made = types.ModuleType("made")
    made.n = n
    return made
def caught(n):
    try:
        raise KeyError(n) from ValueError("first")
    except KeyError as error:
        return error.with_traceback(None)
@contextlib.contextmanager
def giving(n): yield n
def counted(n):
    next(made := (step * n for step in range(3)))
    return made
async def doubled(n): return 2 * await types.coroutine(lambda: (yield n))() * n
async def streamed(n): yield await doubled(n)
def started(awaitable):
    awaitable.send(None)
    return awaitable
def answer(awaitable):
    try:
        awaitable.send(3)
    except StopIteration as stop:
        return stop.value
def weakly(n, refer):
    target = Plain(n)
    return target, refer(target)
def after(obj, action):
    action(obj)
    return obj
def alias(n):
    exec(f"type Pair = tuple[{'int' if n == 1 else 'str'}, ...]", space := {"__name__": "__main__"})
    return space["Pair"]
def lazy(n):
    exec(f"lazy import {'colorsys' if n == 1 else 'netrc'} as late", space := {})
    return space["late"]
def scaling(n):
    return after(torch.nn.PReLU(), lambda v: v.weight.data.fill_(n))
def traced(n):
    return torch.fx.symbolic_trace(lambda x: x * n)
def trained(n, schedule=False):
    weight = torch.nn.Parameter(torch.ones(2))
    optimizer = torch.optim.SGD([weight], lr=n)
    return torch.optim.lr_scheduler.StepLR(optimizer, n) if schedule else optimizer
def cufft():
    import cupy.cuda.cufft
    return cupy.cuda.cufft
def tuned(n):
    @triton.autotune([triton.Config({"N": n})], key=[])
    @triton.heuristics({"M": adder(n)})
    @triton.jit
    def kernel(N, M): pass
    return kernel
def planned(n):
    plan = pyfftw.builders.fft(pyfftw.zeros_aligned(4, "D"), planner_effort="FFTW_ESTIMATE")
    plan.input_array[:], plan.output_array[:] = n, 0
    return plan
"""

SAMPLES = {
    "number": Sample("n + 0j", "v"),
    "tuple": Sample("(n, [n])", "v"),
    "list": Sample("[n, [n]]", "v"),
    "dict": Sample("{'n': [n]}", "v"),
    "set": Sample("{n, 'a'}", "n in v"),
    "frozenset": Sample("frozenset([n, 'a'])", "n in v"),
    "frozendict": Sample("frozendict(a=[n])", "v['a']", since=15),
    "named tuple": Sample("Point(n, [n])", "v.y"),
    "deque": Sample("collections.deque([n], 3)", "list(v), v.maxlen"),
    "counter": Sample("after(Tally(n), lambda v: v.update('aab'))", "v.unit, v['a']"),
    "bytearray": Sample("bytearray([n])", "v[0]"),
    "array": Sample("array.array('i', [n])", "v[0]"),
    "memoryview": Sample("memoryview(array.array('i', [n, 5]))", "v.tolist()"),
    "dict view": Sample("{'a': n}.values()", "list(v)"),
    "mapping proxy": Sample("types.MappingProxyType({'a': n})", "v['a']"),
    "instance": Sample("Plain(n)", "v.get()"),
    "float subclass": Sample("Metres(f'{n}m')", "v + 0"),
    "date": Sample("datetime.date(2020, 1, n)", "v.day"),
    "recipe": Sample("reopened(n)", "min(v)"),
    "copyreg": Sample("Listed(n)", "v.args"),
    "exception": Sample("caught(n)", "v.args, v.__cause__.args"),
    "enum member": Sample("Colour(n)", "v.name"),
    "function": Sample("adder(n)", "v(1)"),
    "code": Sample("compile(str(n), 'text', 'eval')", "eval(v)"),
    "cell": Sample("cell(n)", "v.cell_contents"),
    "class": Sample("type('Made', (), {'n': n})", "v.n"),
    "module": Sample("module(n)", "v.n"),
    "lazy import": Sample(
        "lazy(n)", "getattr(v, 'resolve', lambda: v)().__name__", since=15, rebuilt=ALL
    ),
    "built-in method": Sample("[n].copy", "v()"),
    "method wrapper": Sample("[n].__getitem__.__self__.__repr__", "v()"),
    "method": Sample("Plain(n).get", "v()"),
    "super": Sample("super(Tally, Tally(n))", "v.__self__.unit"),
    "property": Sample("property(adder(n))", "v.fget(1)"),
    "static method": Sample("staticmethod(adder(n))", "v.__func__(1)"),
    "layout": Sample("vars(int)[['real', 'imag'][n - 1]]", "v.__get__(3)"),
    "partial": Sample("functools.partial(max, [n])", "v([0])"),
    "lru_cache": Sample("functools.lru_cache(adder(n))", "v(1)"),
    "cached_property": Sample("functools.cached_property(adder(n))", "v.func(1)"),
    "partialmethod": Sample("functools.partialmethod(adder(n), n)", "v.func(*v.args)"),
    "dispatching method": Sample("functools.singledispatchmethod(adder(n))", "v.func(1)"),
    "bound dispatch": Sample("Dispatching().which", "v(1)", since=14),
    "comparison key": Sample("functools.cmp_to_key(max)(n)", "v.obj"),
    "field": Sample("dataclasses.field(default=n)", "v.default"),
    "hint": Sample("typing.Literal[n] | None", "repr(v).count('1')"),
    "type variable": Sample("typing.TypeVar(f'T{n}')", "v.__name__"),
    "type alias": Sample("alias(n)", "v.__value__", since=12),
    "forward reference": Sample("typing.ForwardRef(f'T{n}')", "v.__forward_arg__"),
    "spec arguments": Sample("typing.ParamSpec(f'P{n}').args", "repr(v)"),
    "spec keywords": Sample("typing.ParamSpec(f'P{n}').kwargs", "repr(v)"),
    "weak reference": Sample("weakly(n, weakref.ref)", "v[1]() is v[0], v[0].n"),
    "weak proxy": Sample("weakly(n, weakref.proxy)", "v[1].n is v[0].n, v[0].n"),
    "weak method": Sample("weakly(n, lambda t: weakref.WeakMethod(t.get))", "v[1]()()"),
    "weak set": Sample("weakly(n, lambda t: weakref.WeakSet([t]))", "v[0] in v[1], v[0].n"),
    "lock": Sample("threading.Lock()", "v.locked()"),
    "thread": Sample("threading.Thread(name=str(n))", "v.name, v.is_alive()"),
    "thread-local": Sample("_thread._local()", "vars(v)"),
    "condition": Sample("threading.Condition()", "v.acquire(False)"),
    "semaphore": Sample("threading.Semaphore(n)", "[v.acquire(False) for _ in 'ab']"),
    "context variable": Sample("contextvars.ContextVar('v', default=n)", "v.get()"),
    "struct": Sample("struct.Struct(f'{n}i')", "v.size"),
    "chain": Sample("after(itertools.chain([0, n], [3]), next)", "list(v)", rebuilt=ALL),
    "cycle": Sample(
        "after(itertools.cycle([0, n]), next)", "[next(v) for _ in 'abc']", rebuilt=ALL
    ),
    "count": Sample("itertools.count(n)", "next(v)"),
    "repeat": Sample("itertools.repeat(n, 2)", "list(v)"),
    "other iterator": Sample("itertools.starmap(pow, [(n, 2)])", "list(v)", until=13),
    "text in memory": Sample("io.StringIO(str(n))", "v.read()"),
    "log handler": Sample("Shipper(n)", "v.level", is_resource=True),
    "concrete path": Sample("pathlib.Path(str(n))", "v.name"),
    "path": Sample("pathlib.PurePosixPath(str(n))", "v.name"),
    "fraction": Sample("fractions.Fraction(n, 3)", "v.numerator"),
    "options": Sample("argparse.Namespace(n=n)", "v.n"),
    "syntax tree": Sample("ast.parse(str(n))", "ast.unparse(v)"),
    "context manager": Sample("giving(n)", "v.__enter__()"),
    "html parser": Sample("html.parser.HTMLParser(convert_charrefs=n)", "v.convert_charrefs"),
    "json decoder": Sample("json.JSONDecoder(parse_int=lambda text: n)", "v.decode('0')"),
    "environment": Sample("os.environ", "v['PATH']", rebuilt="copy"),
    "system record": Sample("sys.float_info", "v.dig"),
    "queue": Sample("after(queue.Queue(), lambda v: v.put(n))", "v.get()"),
    "simple queue": Sample("queue.SimpleQueue()", "v.empty()"),
    "random": Sample("random.Random(n)", "v.random()"),
    "system random": Sample("random.SystemRandom()", "v.randrange(1)"),
    "pattern": Sample("re.compile('a' * n)", "v.pattern"),
    "match": Sample("re.search('a+', 'b' + 'a' * n)", "v.span()"),
    "logger": Sample("logging.getLogger('sample')", "v.name", is_resource=True),
    "scanner": Sample(
        "re.Scanner([('a' * n, None)])", "v.scan('aa')[1], v.scanner.match('aa').end()"
    ),
    "abc state": Sample("vars(collections.abc.Sized)['_abc_impl']", "type(v).__name__"),
    "C library": Sample("ctypes.CDLL(None)", "v.abs(-2)"),
    "C function": Sample("ctypes.CDLL(None)[['abs', 'toupper'][n - 1]]", "v(97)"),
    "C data": Sample("ctypes.c_int(n)", "v.value"),
    "proxy object": Sample("wrapt.ObjectProxy([n])", "list(v)", "wrapt"),
    "quantity": Sample("pint.Quantity(n, 'm')", "str(v)", "pint"),
    "plum function": Sample("plum.Dispatcher()(adder(n))", "v(1)", "plum"),
    "generator": Sample("counted(n)", "list(v)"),
    "csv reader": Sample("(row for row in csv.reader([f'a,{n}']))", "list(v)", rebuilt=ALL),
    "coroutine": Sample("started(doubled(n).__await__())", "answer(v)"),
    "async generator": Sample("started(anext(streamed(n), None))", "answer(v)"),
    "list iterator": Sample("iter([n, 5])", "list(v)"),
    "enumerate": Sample("enumerate([5], n)", "list(v)"),
    "portable": Sample("funcser.portable(adder(n))", "v(1)", rebuilt="load restore"),
    "numpy array": Sample("numpy.arange(4) * n", "v.tolist()", "numpy"),
    "numpy views": Sample(
        "[a := numpy.arange(4) * n, a[1:]]", "v[1].fill(9), v[0].tolist(), n", "numpy"
    ),
    "numpy objects": Sample("numpy.array([[n], None], object)", "v[0]", "numpy"),
    "numpy dtype": Sample("numpy.dtype(f'S{n}')", "v.itemsize", "numpy"),
    "numpy scalar": Sample("numpy.float32(n)", "v.item()", "numpy"),
    "numpy vectorize": Sample("numpy.vectorize(adder(n))", "v([1]).tolist()", "numpy"),
    "numpy ufunc": Sample("numpy.frompyfunc(adder(n), 1, 1)", "v(1)", "numpy"),
    "numpy Generator": Sample("numpy.random.default_rng(n)", "v.random()", "numpy"),
    "numpy bits": Sample("numpy.random.PCG64(n)", "v.random_raw()", "numpy"),
    "numpy RandomState": Sample("numpy.random.RandomState(n)", "v.rand()", "numpy"),
    "template": Sample("jinja2.Template(f'{n} {{{{ x }}}}')", "v.render(x=1)", "jinja2"),
    "token type": Sample(
        "getattr(__import__('pygments.token').token.Name, f'Made{n}')", "str(v)", "pygments"
    ),
    "validated call": Sample("pydantic.validate_call(adder(n))", "v(1)", "pydantic"),
    "frame": Sample("pandas.DataFrame({'a': [n], 'b': ['x']})", "v.to_dict()", "pandas"),
    "index": Sample("pandas.Index([n, 5])", "v.tolist()", "pandas"),
    "tensor": Sample("torch.arange(4) * n", "v.tolist()", "torch"),
    "storage": Sample(
        "torch.tensor([n], dtype=torch.uint8)._typed_storage()", "bytes(v.untyped())", "torch"
    ),
    "untyped storage": Sample("torch.UntypedStorage([n])", "list(v)", "torch"),
    "torch dtype": Sample("[torch.int8, torch.int16][n - 1]", "v.itemsize", "torch"),
    "torch module": Sample("scaling(n)", "v.weight.item()", "torch"),
    "optimizer": Sample("trained(n)", "v.param_groups[0]['lr']", "torch", rebuilt="restore"),
    "scheduler": Sample("trained(n, True)", "v.step_size", "torch", rebuilt="restore"),
    "torch generator": Sample("torch.Generator().manual_seed(n)", "v.initial_seed()", "torch"),
    "operator": Sample(
        "[torch.ops.aten.sin, torch.ops.aten.cos][n - 1].default", "str(v)", "torch"
    ),
    "graph module": Sample(
        "torch.fx.symbolic_trace(scaling(n))", "v(-torch.ones(1)).item()", "torch"
    ),
    "graph": Sample(
        "traced(n).graph", "[each.args[1:] for each in v.nodes]", "torch", rebuilt="copy"
    ),
    "graph node": Sample("list(traced(n).graph.nodes)[1]", "v.args[1]", "torch", rebuilt="copy"),
    "numba function": Sample("numba.njit(adder(n))", "v(1)", "numba"),
    "numba ufunc": Sample("numba.vectorize(adder(n))", "int(v(1))", "numba"),
    "fftw plan": Sample("planned(n)", "v().tolist()", "pyfftw"),
    "cupy views": Sample(
        "[a := cupy.asarray([n, 2, 3]), a[1:]]", "v[1].fill(9), v[0].get().tolist()", "cupy"
    ),
    "cupy elementwise": Sample(
        "cupy.ElementwiseKernel('T x', 'T y', f'y = {n}')", "v.operation", "cupy"
    ),
    "cupy reduction": Sample(
        "cupy.ReductionKernel('T x', 'T y', 'x', 'a + b', 'y = a', n)", "v.identity", "cupy"
    ),
    "cupy raw kernel": Sample("cupy.RawKernel('', f'k{n}')", "v.name", "cupy"),
    "cupy ufunc": Sample("cupy.add", "v is cupy.add", "cupy"),
    "cupy fusion": Sample("cupy.fuse(adder(n))", "v(1)", "cupy"),
    "cupy Generator": Sample("cupy.random.default_rng(n)", "v.random(1).get().item()", "cupy"),
    "cuFFT plan": Sample("cufft().Plan1d(8 * n, 0x69, 1)", "v.nx", "cupy"),
    "triton kernel": Sample("tuned(n)", "v.configs[0].kwargs, v.fn.fn.src", "triton"),
    "triton constant": Sample("triton.language.constexpr(n)", "v.value", "triton"),
    "jax array": Sample("jax.numpy.arange(4) * n", "v.tolist()", "jax"),
    "jax device": Sample("jax.devices()[0]", "v.id", "jax"),
    "jax primitive": Sample("[jax.lax.sin_p, jax.lax.cos_p][n - 1]", "v is jax.lax.sin_p", "jax"),
    "jax type": Sample("jax.typeof(jax.numpy.zeros(n))", "v.shape", "jax"),
}
