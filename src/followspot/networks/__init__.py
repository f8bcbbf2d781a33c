"""PyTorch networks and losses."""
