"""Views and motions, and turning them into pixels and text."""
