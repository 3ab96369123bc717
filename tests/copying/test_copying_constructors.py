import datetime

import funcser


def test_a_subclass_of_a_compiled_type_is_copied_past_its_constructor():
    class Offset(datetime.tzinfo):
        def __init__(self, hours):
            self.hours = [hours]

    original = Offset(3)
    copy = funcser.deepcopy(original)
    assert (type(copy), copy.hours) == (Offset, [3])
    assert copy.hours is not original.hours
