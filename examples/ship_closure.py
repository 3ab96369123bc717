"""Ship two closures that share a variable to a second process, on another Python if possible."""

import platform
import sys

import funcser


def running_mean(*first):
    total, count = sum(first), len(first)

    def observe(value):
        nonlocal total, count
        total, count = total + value, count + 1

    return observe, lambda: total / count


def observe_there(observe, mean):
    observe(40)
    return platform.python_version(), mean


def pool_on_another_python():
    for minor in range(15, 9, -1):
        if minor != sys.version_info.minor:
            try:
                return funcser.ProcessPoolExecutor(1, python=f"3.{minor}")
            except ValueError:  # It is not installed.
                continue
    return funcser.ProcessPoolExecutor(1, python=sys.executable)


def main():
    print("Looking for another Python. The first run prepares an environment for it.")
    observe, mean = running_mean(10, 10)
    with pool_on_another_python() as pool:
        print(f"Python {platform.python_version()} sends two closures. The mean is {mean()}.")
        version, new_mean = pool.submit(observe_there, observe, mean).result()
    print(f"Python {version} observed 40 and sent the closure back. The mean is {new_mean()}.")


if __name__ == "__main__":
    main()
