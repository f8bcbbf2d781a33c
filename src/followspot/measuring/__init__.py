"""From tracks to motion in real units. docs/measuring.md gives the method."""
