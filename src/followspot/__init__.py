"""Follow an object through a video: one box in, a box for every frame out."""

import lazy_loader

# The names in __init__.pyi are loaded on first use, so that `followspot --help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
