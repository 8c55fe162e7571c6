"""Figures for analysts: vehicles by name, supply, days on lot, history, and what sells."""
