"""A Keras model with a Lambda layer that reads a global predicts the same."""

import os

os.environ["KERAS_BACKEND"] = "jax"
import keras

NEEDS = ["keras", "jax"]
GAIN = 10.0
value = keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x * GAIN)])
PROBE = "import numpy; result = float(v(numpy.ones((1, 1)))[0, 0])"
