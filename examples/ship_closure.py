"""Ship two closures that share a variable to a second process, on another Python if possible."""

import platform
import subprocess
import sys

import funcser
import funcser.testing

WORKER = """
import platform, sys, funcser
observe, mean = funcser.deserialize(sys.stdin.buffer.read())
observe(40)
sys.stdout.buffer.write(funcser.serialize((platform.python_version(), mean)))
"""


def running_mean(*first):
    total, count = sum(first), len(first)

    def observe(value):
        nonlocal total, count
        total, count = total + value, count + 1

    return observe, lambda: total / count


def main():
    print("Looking for another Python. The first run prepares an environment for each it finds.")
    others = [each for each in funcser.testing.pythons() if each.version != sys.version_info[:2]]
    worker = others[-1].executable if others else sys.executable

    observe, mean = running_mean(10, 10)
    payload = funcser.serialize((observe, mean))
    print(f"Python {platform.python_version()} sends {len(payload)} bytes. The mean is {mean()}.")

    reply = subprocess.check_output([worker, "-c", WORKER], input=payload)
    version, new_mean = funcser.deserialize(reply)
    print(f"Python {version} observed 40 and sent the closure back. The mean is {new_mean()}.")


if __name__ == "__main__":
    main()
