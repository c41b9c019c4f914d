"""The benchmark, the checks of the physics, and the studies."""
