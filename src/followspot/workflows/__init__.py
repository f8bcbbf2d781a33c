"""Whole tasks, from files to files: they join the engine to the formats."""
