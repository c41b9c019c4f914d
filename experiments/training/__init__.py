"""Self-play. `api.train` checks what it is told, and `loop` is the loop."""
