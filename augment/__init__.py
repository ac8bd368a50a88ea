"""Mine, label and retrain on more examples of the rare implicit discourse relations.

The names are those in `__init__.pyi`. Each is imported on first use, so that a program waits only
for the libraries that it needs.
"""

from pathlib import Path

import lazy_loader

# A zip of the repository, or a clone on Windows, has no links from here to the other packages.
if not Path(__file__).with_name("model").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
