import shutil
import sys

import pytest

pytestmark = pytest.mark.once

SCRIPT = """
import dataclasses, enum, pickle, sqlite3, threading
import funcser, helper
from funcser.integrations.spark import setup
from pyspark.sql import Row, SparkSession, functions

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.sql.shuffle.partitions", "1")
    .getOrCreate()
)
context = spark.sparkContext

@dataclasses.dataclass(frozen=True)
class Reading:
    value: int

class Plain:
    pass

lock = threading.Lock()

def double(x):
    with lock:
        return helper.twice(x)

def fails(function, text):
    try:
        context.parallelize([1], 1).map(function).collect()
    except Exception as error:
        return text in str(error)

numbers = context.parallelize(range(3), 2)
assert fails(lambda x: helper.twice(x), "No module named 'helper'")
wrapped = funcser.portable(lambda x: Reading(double(x)), policy=funcser.Policy(by_value="local"))
assert numbers.map(wrapped).collect() == [Reading(0), Reading(2), Reading(4)]

with setup():
    readings = numbers.map(lambda x: Reading(double(x)))
    assert readings.collect() == [Reading(0), Reading(2), Reading(4)]
    pairs = context.parallelize([Reading(1), Reading(1)], 2).map(lambda r: (r, r.value))
    assert pairs.reduceByKey(lambda a, b: a + b).collect() == [(Reading(1), 2)]
    assert numbers.map(lambda x: lambda: double(x)).collect()[2]() == 4

    shared, seen = context.broadcast({"f": lambda x: Reading(x)}), context.accumulator(0)
    assert numbers.map(lambda x: seen.add(1) or shared.value["f"](x)).collect()[1] == Reading(1)
    assert seen.value == 3

    frame = spark.createDataFrame([Row(x=1, name="a"), Row(x=2, name="b")])
    doubled = frame.select(functions.udf(double, "long")("x").alias("y"))
    assert [row.y for row in doubled.collect()] == [2, 4]
    assert numbers.map(lambda x: Row(y=double(x))).toDF().collect()[2] == Row(y=4)

    database = sqlite3.connect(":memory:")
    assert fails(lambda x: database, "global 'database'")

assert fails(lambda x: helper.twice(x), "No module named 'helper'")
assert type(numbers.map(lambda x: Plain()).first()) is Plain
spark.stop()
print("done")
"""


def test_rdd_functions_udfs_and_broadcasts_in_local_mode(program):
    pytest.importorskip("pyspark")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    env = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    env["PYSPARK_PYTHON"] = sys.executable
    files = {"helper.py": "def twice(x):\n    return 2 * x\n"}
    assert program(SCRIPT, files=files, env=env, timeout=300).endswith("done\n")
