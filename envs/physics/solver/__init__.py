"""A compiled solver of the contact problem that MuJoCo solves, for stacks of blocks."""
