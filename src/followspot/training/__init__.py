"""From data to exported weights: samplers, one loop, export."""
