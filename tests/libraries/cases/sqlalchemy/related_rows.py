"""Rows of related and inherited models, with a validator and a default."""

from sqlalchemy import Column, ForeignKey, Integer, Table, create_engine, func, orm, select

NEEDS = ["sqlalchemy.orm"]


class Base(orm.DeclarativeBase):
    pass


links = Table(
    "links",
    Base.metadata,
    Column("book", ForeignKey("book.id")),
    Column("tag", ForeignKey("tag.id")),
)


class Tag(Base):
    __tablename__ = "tag"
    id = Column(Integer, primary_key=True)
    parent_id = Column(ForeignKey("tag.id"))
    parent = orm.relationship("Tag", remote_side=[id], backref="children")


class Author(Base):
    __tablename__ = "author"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    name: orm.Mapped[str] = orm.mapped_column("full_name")
    books: orm.Mapped[list["Book"]] = orm.relationship(
        back_populates="author", cascade="all, delete-orphan", order_by="Book.pages.desc()"
    )
    loud = orm.column_property(func.upper(name))
    title = orm.synonym("name")

    @orm.validates("name")
    def tidy(self, key, name):
        return name.strip()


class Book(Base):
    __tablename__ = "book"
    __mapper_args__ = {"polymorphic_on": "sort", "polymorphic_identity": "book"}
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    sort: orm.Mapped[str]
    pages: orm.Mapped[int] = orm.mapped_column(default=lambda: 7)
    author_id = orm.mapped_column(ForeignKey("author.id"))
    author = orm.relationship(Author, back_populates="books")
    tags = orm.relationship(Tag, secondary=links)


class Novel(Book):
    __mapper_args__ = {"polymorphic_identity": "novel"}
    hero: orm.Mapped[str | None]


class Atlas(Book):
    __tablename__ = "atlas"
    __mapper_args__ = {"polymorphic_identity": "atlas"}
    id: orm.Mapped[int] = orm.mapped_column(ForeignKey("book.id"), primary_key=True)
    maps: orm.Mapped[int]

    def __init__(self, maps):
        super().__init__(maps=maps, pages=2 * maps)


def store(author):
    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        author.books.append(Atlas(30))
        author.name = " Ada "
        session.add(author)
        session.commit()
        books = [(type(b).__name__, b.pages, b.author.title, len(b.tags)) for b in author.books]
        tags = [len(tag.children) for tag in session.scalars(select(Tag).order_by(Tag.id))]
        loud = author.loud
        session.delete(author)
        return books, tags, loud, session.scalars(select(Book)).all(), hasattr(Book, "hero")


value = store, Author(name="A", books=[Novel(hero="h", tags=[Tag(parent=Tag())])])
PROBE = "result = v[0](v[1])"
