"""Training settings in a workspace: a preset, under `[training]`, under the caller's changes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from augment.model import settings as model
from augment.model.settings import PRESETS, Settings
from augment.workspace import Workspace


@dataclass(frozen=True)
class Request(Settings):
    """Settings that a workspace has yet to have its say on."""

    named: frozenset[str] = frozenset()


def configure(preset: str = "fast", changes: Mapping[str, Any] | None = None) -> Settings:
    """Choose how to train. What is not changed here follows the workspace that is trained in.

    Args:
        preset: `fast`, `full`, `tuned`, `costa-multi`, `costa-single` or `cai`.
        changes: New values, by the names in the manual's page on settings.

    Returns:
        Settings for `train` and `retrain`.

    Example:
        >>> configure("fast", {"l2": 200}).l2
        200.0
    """
    return Request(**asdict(model.configure(preset, changes)), named=frozenset(changes or ()))


def resolved(workspace: Workspace, settings: Settings | None) -> Settings:
    """What `configure` returned, made complete. A run's own settings are complete already."""
    if not isinstance(settings, Request):
        return settings or settings_for(workspace, "fast", {})
    changes = {
        name: value
        for name, default in asdict(PRESETS[settings.preset]).items()
        if (value := getattr(settings, name)) != default or name in settings.named
    }
    return settings_for(workspace, settings.preset, changes)


def settings_for(workspace: Workspace, preset: str, changes: Mapping[str, Any]) -> Settings:
    label_set = "costa" if preset.startswith("costa") else workspace.config.label_set
    return model.configure(preset, {"label_set": label_set, **workspace.config.training, **changes})


def quick_settings(workspace: Workspace, like: Settings | None = None, **changes: Any) -> Settings:
    """The frozen model that `retrain` uses, whatever `[training]` says about fine-tuning.

    It reads pairs as a model with the settings `like` does, and so shares its vectors.
    """
    reading = ("encoder", "revision", "layers", "context") if like else ()
    frozen = {"architecture": "mask", "epochs": 0, "loss": "ce", **changes}
    same = {name: getattr(like, name) for name in reading}
    return settings_for(workspace, "fast", same | frozen).for_rare_senses()
