"""Mine, label and retrain on more examples of the rare implicit discourse relations.

The names are those in `__init__.pyi`. Each is imported on first use, so that only those that need
torch wait for it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
