"""Measuring trackers: protocols, metrics, reports, and adapters for the official toolkits."""
