"""A Keras model's lambda travels as a function, with its global."""

import importlib
import os

NEEDS = ["jax", "keras"]
os.environ["KERAS_BACKEND"] = "jax"
keras = importlib.import_module("keras")
GAIN = 10.0
value = keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x * GAIN)])
PROBE = "import numpy; result = float(v(numpy.ones((1, 1)))[0, 0])"
