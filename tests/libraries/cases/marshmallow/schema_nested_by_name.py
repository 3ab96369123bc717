"""A schema with hooks that names another in a string."""

from marshmallow import Schema, fields, post_load

NEEDS = ["marshmallow"]


class Author(Schema):
    name = fields.Str(required=True)


class Book(Schema):
    author = fields.Nested("Author")

    @post_load
    def short(self, data, **options):
        return data["author"]["name"]


value = Book
PROBE = "result = v().load({'author': {'name': 'Ada'}}), v().validate({'author': {}})"
