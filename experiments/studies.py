"""The name under which the studies are offered: `python -m teeter.experiments.studies.NAME`."""

from teeter.experiments.measurement import studies

__path__ = studies.__path__
