"""Checks of a set-up before it is trusted. None leaves anything behind."""
