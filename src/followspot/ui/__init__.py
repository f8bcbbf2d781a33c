"""The local page: draw a box, watch it track, fix it and export it."""
