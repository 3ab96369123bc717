"""A model with an event listener, which stays behind."""

from sqlalchemy import event, orm

NEEDS = ["sqlalchemy.orm"]


class Base(orm.DeclarativeBase):
    pass


class Note(Base):
    __tablename__ = "note"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)


@event.listens_for(Note, "init")
def numbered(note, args, kwargs):
    note.id = 5


value = Note
PROBE = "result = v().id"
