"""Users' classes, which commands and configs name as "module:Class"."""

import os
import re
import sys
from importlib import import_module

from teeter.agents.blame import Blame
from teeter.envs.errors import InputError

CLASS_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*")


def class_path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"


def is_of_a_script(path: str) -> bool:
    return path.startswith(("__main__:", "__mp_main__:"))


def import_class(path: str, what: str) -> object:
    """Import what a user has named. Nothing that a weights file or a replay names may come here."""
    module, _, name = path.partition(":")
    if os.getcwd() not in sys.path:  # A command also finds modules where it is run, if no others.
        sys.path.append(os.getcwd())
    try:
        with Blame(f'importing {what} "{path}"', unless=(ImportError, AttributeError)):
            return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f'cannot load {what} "{path}": {error}') from error
