"""Tests that start the warpmill command, as a user does."""
