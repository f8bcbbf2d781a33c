"""A clip's targets, given boxes and results: running trackers over it, import and export."""
