import argparse
import sys

from .command import add_arguments, run

parser = argparse.ArgumentParser(prog="funcser compat")
add_arguments(parser)
sys.exit(run(parser.parse_args()))
