"""A function that rests on what the script set in a library."""

import calendar

calendar.setfirstweekday(calendar.SUNDAY)


def value():
    return calendar.monthcalendar(2024, 5)[0]


PROBE = "result = v()"
