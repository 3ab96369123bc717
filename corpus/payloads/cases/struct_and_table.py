"""A msgspec struct and an SQLAlchemy model, whose libraries make their classes again."""

import msgspec
from sqlalchemy import orm

NEEDS = ["msgspec", "sqlalchemy"]


class Reading(msgspec.Struct):
    level: float = 0.5


class Base(orm.DeclarativeBase):
    pass


class Book(Base):
    __tablename__ = "book"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)


value = Reading, Book
PROBE = "result = v[0]().level, v[1](id=3).id, str(v[1].id == 3)"
