"""`logger.info`, passed as a value."""

from loguru import logger

NEEDS = ["loguru"]
REPORT = "https://github.com/Delgan/loguru/issues/102"
value = logger.info
PROBE = """
from loguru import logger
result = []
logger.add(lambda line: result.append(str(line)), format="{message}")
v("hello")
"""
