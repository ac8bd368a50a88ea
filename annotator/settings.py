"""The `[annotation]` section of a workspace's settings."""

from typing import Annotated

import msgspec


class AnnotationSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    overlap: Annotated[int, msgspec.Meta(ge=1)] = 2
    """How many people label each pair."""
