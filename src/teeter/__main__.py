"""`python -m teeter` is the `teeter` command."""

import sys

from teeter.experiments.cli.app import main

if __name__ == "__main__":
    sys.exit(main())
