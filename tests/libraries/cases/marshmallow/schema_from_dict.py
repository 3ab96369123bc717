"""A schema made by `Schema.from_dict`."""

from marshmallow import Schema, fields

NEEDS = ["marshmallow"]
REPORT = "https://github.com/marshmallow-code/marshmallow/issues/1468"
value = Schema.from_dict({"a": fields.Integer(), "b": fields.String(load_default="x")})
PROBE = "result = v().load({'a': '1'}), v().dump({}), v().validate({'a': 'x', 'c': 1})"
