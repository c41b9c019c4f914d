"""Scripts. Each game's folder has its `careful`, and the `styles` of its gauntlet.

A script reads its observation, and the layout and options, and nothing else.
"""
