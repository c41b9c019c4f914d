"""Tasks for the runner's tests, in a module that spawned workers can import."""

import os
import time


def square(number):
    return number * number


def sleep(seconds):
    time.sleep(seconds)


def die_once(task):
    number, mark = task
    if number == 4 and not mark.exists():
        mark.touch()
        os._exit(1)
    return number


def die_always(task):
    os._exit(1)
