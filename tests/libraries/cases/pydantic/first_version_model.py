"""A model of `pydantic.v1`, with a validator."""

from pydantic import v1

NEEDS = ["pydantic.v1"]
REPORT = "https://github.com/ray-project/ray/issues/14944"


class Config(v1.BaseModel):
    name: str
    size: int = 1

    @v1.validator("name")
    def titled(cls, name):
        return name.title()


value = Config(name="ada")
PROBE = "result = v, type(v)(name='bo', size='3')"
