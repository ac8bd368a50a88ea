"""Getting an encoder from the Hugging Face hub or a folder, and choosing where it runs."""

from pathlib import Path
from typing import Any

import torch
import transformers

from augment.discourse.errors import UserError
from augment.discourse.relation import digest
from augment.model.settings import Settings

# Loading an encoder without its language-model head is routine here, and needs no report.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def load(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, with a message in place of its many errors."""
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise UserError(
            f"The encoder {name!r} could not be loaded. Check the name and that huggingface.co "
            f"can be reached, or name a local folder with --encoder. ({str(error).splitlines()[0]})"
        ) from None


def identity(name: str, config: transformers.PretrainedConfig) -> str:
    """Changes whenever the weights behind `name` do."""
    if Path(name).is_dir():
        stamps = (f"{file} {file.stat().st_mtime_ns}" for file in Path(name).resolve().iterdir())
        return digest(*sorted(stamps))
    return f"{name}@{getattr(config, '_commit_hash', '')}"


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def uses_bfloat16(settings: Settings) -> bool:
    if settings.precision != "auto":
        return settings.precision == "bf16"
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device().type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
