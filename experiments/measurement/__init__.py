"""The benchmark, and the checks of the physics."""
