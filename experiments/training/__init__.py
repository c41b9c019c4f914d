"""The parts of the trainer. `teeter.experiments.selfplay` is its loop."""
