"""A declarative model of a script can be stored and queried after a load."""

from sqlalchemy import create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

NEEDS = ["sqlalchemy"]


class Base(DeclarativeBase):
    pass


class Book(Base):
    __tablename__ = "book"
    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str]


def store(title):
    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add(Book(title=title))
        return [book.title for book in session.scalars(select(Book))]


value = store
PROBE = "result = v('Atlas')"
