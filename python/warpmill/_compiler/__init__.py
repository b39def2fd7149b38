"""Translates a job in Python for the runtime in src/job/python. See docs/architecture.md."""
