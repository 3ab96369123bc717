class Generator:
    def __init__(self, bit_generator):
        self.bit_generator, self._binomial_state = bit_generator, None

    def random(self, size):
        return self.bit_generator._draw(size)
