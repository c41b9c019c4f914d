"""The training script. It is `teeter train`, and `teeter.train` is the same in Python."""

import sys

from teeter.experiments.cli.app import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
