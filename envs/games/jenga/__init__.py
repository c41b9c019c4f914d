"""Jenga: pull a block from the tower and lay it on top."""
