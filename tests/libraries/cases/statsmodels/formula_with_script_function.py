"""A fitted model whose formula calls a function of the script loads and predicts."""

import pandas
import statsmodels.formula.api as smf

NEEDS = ["statsmodels"]


def damp(x):
    return x / (1 + x)


value = smf.ols("y ~ damp(x)", pandas.DataFrame({"x": [1.0, 2, 4, 8], "y": [0.0, 1, 2, 4]})).fit()
PROBE = """
import pandas
result = v.predict(pandas.DataFrame({"x": [3.0]})).round(6).tolist()
"""
