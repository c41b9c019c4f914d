"""Training, evaluating, recording and measuring, as functions and as commands."""
