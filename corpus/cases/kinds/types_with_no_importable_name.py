"""Built-in types that no module exports under their own name are found again."""

import types

value = [types.FunctionType, types.GeneratorType, type({}.keys()), types.MappingProxyType({1: 2})]
PROBE = "result = v[0] is type(lambda: 0), v[1].__name__, v[2] is type({}.keys()), v[3]"
