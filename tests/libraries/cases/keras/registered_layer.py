"""A model with a layer class that the script registered."""

import keras

NEEDS = ["keras"]
REPORT = "https://github.com/aertslab/CREsted/issues/111"


@keras.saving.register_keras_serializable()
class Triple(keras.layers.Layer):
    def call(self, x):
        return 3 * x


value = keras.Sequential([keras.Input((1,)), Triple()])
PROBE = "import numpy; result = float(v(numpy.ones((1, 1)))[0, 0])"
