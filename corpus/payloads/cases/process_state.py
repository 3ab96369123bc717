"""A dialect that the script registered, and a level that it named."""

import csv
import logging

csv.register_dialect("stored_pipes", delimiter="|")
logging.addLevelName(7, "FINE")


def value():
    return next(csv.reader(["1|2.5"], "stored_pipes")), logging.getLevelName(7)


PROBE = "result = v()"
