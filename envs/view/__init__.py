"""Turning views and motions into pixels and text."""
