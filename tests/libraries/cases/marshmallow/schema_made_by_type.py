"""An instance of a schema that `type()` made."""

from marshmallow import Schema, fields

NEEDS = ["marshmallow"]
REPORT = "https://github.com/PSLmodels/ParamTools/issues/78"
value = type("Params", (Schema,), {"a": fields.Str(required=True), "b": fields.Int()})()
PROBE = "result = v.load({'a': 'x'}), v.validate({})"
