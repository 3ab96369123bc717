"""Libraries' objects keep their keys when they are made again, used, copied or loaded."""

import pytest

import funcser
from funcser import fingerprint

pytestmark = pytest.mark.once

FRAME = """
import pandas as pd
f = pd.DataFrame({"a": [1, 2, N], "t": list("xyx"), "when": pd.date_range("2024", periods=3)})
f["b"] = f.a * 2.0
"""
# The package; a script that binds `v`, in which N is a setting; and a use that changes nothing.
SUBJECTS = {
    "frame": ("pandas", FRAME + "v = f, f.a, f.head(2)", "repr(v), f.describe(), f.values"),
    "multi-index": ("pandas", FRAME + "v = f.set_index(['t', 'a'])", "v.loc['x']"),
    "groupby": ("pandas", FRAME + "v = f.groupby('t'), f.b.rolling(2)", "v[0].groups, v[1].sum()"),
    "resampler": ("pandas", FRAME + "v = f.set_index('when').b.resample('2D')", "v.sum()"),
    "arrays": (
        "pandas",
        "import pandas as pd\n"
        "v = pd.period_range('2024', periods=N, freq='M'), pd.array([1, None]), pd.array(['a'])",
        "repr(v)",
    ),
    "pydantic": (
        "pydantic",
        """
import inspect, pydantic, typing
T = typing.TypeVar("T")
class Box(pydantic.BaseModel, typing.Generic[T]):
    default: T
    ref: dict = {"type": "x", "ref": f"a:{N}000000"}
@pydantic.dataclasses.dataclass
class Point:
    x: int
class Node(pydantic.BaseModel):
    box: Box[int]
    next: typing.Optional["Node"] = None
    @pydantic.field_validator("box")
    @classmethod
    def check(cls, box): return box
v = Node, Node(box={"default": 1, "ref": {}}), pydantic.TypeAdapter(list[Point])
""",
        "Node.model_json_schema(), inspect.signature(Node), setattr(v[1].box, 'default', 1)",
    ),
    "attrs": (
        "attrs",
        "import attrs\n@attrs.frozen(cache_hash=True)\nclass P:\n    x: int = N\nv = P()",
        "hash(v)",
    ),
    "scikit-learn": (
        "sklearn",
        "from sklearn import feature_extraction as text, neighbors\n"
        "v = [text.text.CountVectorizer(stop_words=['a' * 2]).fit(['bb cc'])]\n"
        "v.append(neighbors.KNeighborsClassifier(1, algorithm='kd_tree').fit([[0], [N]], [0, 1]))",
        "v[1].predict([[1]])",
    ),
    "sparse": (
        "scipy",
        "import scipy.sparse\nv = scipy.sparse.csr_matrix([[N, 0], [0, 1]])",
        "v.has_canonical_format",
    ),
    "networkx": ("networkx", "import networkx\nv = networkx.path_graph(N)", "v.edges, v.degree"),
    "jinja2": (
        "jinja2",
        "import jinja2\nv = jinja2.Environment(loader=jinja2.DictLoader({'a': str(N)}))",
        "v.get_template('a')",
    ),
    "figure": (
        "matplotlib",
        "from matplotlib.figure import Figure\nv = Figure()\n"
        "axes = v.subplots()\naxes.plot([1, 2])\naxes.set_xlim(0, N)",
        "axes.transData.transform((0, 0))",
    ),
    "table": (
        "sqlalchemy",
        "from sqlalchemy import *\nv = Table('t', MetaData(), "
        "Column('id', Integer, primary_key=True), Column('n', String(N), index=True))",
        "str(select(v).where(v.c.id > 1))",
    ),
    "equinox": (
        "equinox",
        "import equinox, jax\nv = equinox.nn.MLP(2, 2, 2, 1, key=jax.random.key(N))",
        "v.layers",
    ),
    "nnx": ("flax", "from flax import nnx\nv = nnx.Dropout(N / 10, rngs=nnx.Rngs(0))", "repr(v)"),
    "train state": (
        "flax",
        "import flax.linen, optax\nfrom flax.training.train_state import TrainState\n"
        "v = TrainState.create(apply_fn=flax.linen.Dense(N).apply, params={}, tx=optax.sgd(0.1))",
        "v.step",
    ),
}


@pytest.mark.parametrize("name", SUBJECTS)
def test_one_key_for_one_behaviour(name, script):
    package, text, use = SUBJECTS[name]
    pytest.importorskip(package)
    first, again, other = (script(f"N = {n}\n{text}") for n in (3, 3, 4))
    value = first["v"]
    assert fingerprint(value) != fingerprint(other["v"])
    eval(use, again)
    loaded = funcser.deserialize(funcser.serialize(value))
    for alike in (again["v"], loaded, funcser.deepcopy(value)):
        assert list(map(str, funcser.diff(value, alike))) == []


def test_an_attrs_class_has_one_key_under_any_hash_seed(this_python, tmp_path):
    pytest.importorskip("attrs")
    path = tmp_path / "job.py"
    path.write_text(f"N = 1\n{SUBJECTS['attrs'][1]}\nimport funcser; print(funcser.fingerprint(v))")
    assert len({this_python.script(path, env={"PYTHONHASHSEED": seed}) for seed in "12"}) == 1


def test_equal_frames_have_equal_keys_and_no_others_do():
    pd, np = pytest.importorskip("pandas"), pytest.importorskip("numpy")
    whole = pd.DataFrame({"a": [1.0, np.nan], "b": [3.0, 4.0]})
    grown = pd.DataFrame({"a": [1.0, -np.nan]}).assign(b=[3.0, 4.0])
    cut = pd.DataFrame(np.array([[1, 3, 0], [np.nan, 4, 0], [0, 0, 0]]), columns=list("abc"))
    assert len(set(map(fingerprint, [whole, grown, cut.iloc[:2, :2], whole.T.T]))) == 1
    assert fingerprint([whole, whole.a]) == fingerprint([grown, whole.a.copy()])
    masked = [pd.Series([n, 2], dtype="Int64").mask([True, False]) for n in (1, 5)]
    assert fingerprint(masked[0]) == fingerprint(masked[1])
    noted = whole.copy()
    noted.attrs["unit"] = "m"
    others = [whole[["b", "a"]], whole[::-1], whole.astype("f4"), whole.astype("Float64"), noted]
    others += [whole.rename_axis("n"), whole.set_axis([5, 6]), whole.fillna(0), whole.a, whole.b]
    others += [whole.a.rename("z"), masked[0], masked[0].fillna(0), whole.b.astype("category")]
    others += [
        pd.Series(pd.date_range("2024", periods=2, tz=zone)) for zone in (None, "UTC", "CET")
    ]
    others += [pd.Categorical([1, 2], ordered=each) for each in (False, True)]
    assert len(set(map(fingerprint, [whole, *others]))) == len(others) + 1
