"""The versions of the software that a result depends on."""

import platform
from functools import cache
from importlib.metadata import version

PACKAGES = (
    *("discourse-augment", "torch", "transformers", "tokenizers", "accelerate", "onnxruntime"),
    *("numpy", "scipy", "scikit-learn"),
)


@cache
def installed() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES} | {"python": platform.python_version()}
