"""Getting an encoder from the Hugging Face hub or a folder, and choosing where it runs."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer
from transformers.utils import CONFIG_NAME, logging
from transformers.utils.hub import cached_file

from augment.discourse.errors import UserError
from augment.discourse.relation import digest
from augment.model.settings import Settings

T = TypeVar("T")
U = TypeVar("U")
WEIGHTS = "weights-"
"""A folder has no commits, so its revision is this and a checksum."""
_last_tokeniser: dict[str, Any] = {}


class Source:
    """One commit of a model on the hub, or one set of weights in a folder, whatever comes later."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.name = name
        self.commit: str | None = None
        """A folder has none."""
        if not Path(name).is_dir():
            self.commit = revision  # Named in the error, if it cannot be had.
            # The hub's cache keeps each file in a folder named for its commit, and works offline.
            with self._loading():
                config = cached_file(name, CONFIG_NAME, revision=revision)
            self.commit = Path(str(config)).parent.name
        elif revision and revision.startswith(WEIGHTS) and revision != self.revision:
            raise UserError(
                f"The weights in {name} are not those that the model was trained on. Put those "
                "back, or train another with `augment train` and choose it with `augment rank RUN`."
            )

    @property
    def revision(self) -> str:
        """What a run keeps, to ask for this encoder again."""
        return self.commit or WEIGHTS + _content(self.name, "*.safetensors", "*.bin")

    @property
    def identity(self) -> str:
        """Changes whenever the weights do."""
        if self.commit:
            return f"{self.name}@{self.commit}"
        files = Path(self.name).resolve().iterdir()
        return digest(*sorted(f"{file} {file.stat().st_mtime_ns}" for file in files))

    def config(self) -> Any:
        config = self._load(AutoConfig)
        if config.is_encoder_decoder:
            raise UserError(
                f"{self.name!r} is an encoder-decoder model. Use a masked language model such as "
                "RoBERTa."
            )
        return config

    def tokeniser(self) -> Any:
        """The last one is kept, since a command may open several models that share it."""
        if (identity := self.identity) not in _last_tokeniser:
            _last_tokeniser.clear()
            _last_tokeniser[identity] = self._load(AutoTokenizer)
        return _last_tokeniser[identity]

    def network(self, config: Any, *, with_head: bool) -> Any:
        """Transformers fills in missing weights at random. Here, they are refused."""
        kind = AutoModelForMaskedLM if with_head else AutoModel
        network, report = self._load(
            kind, config=config, dtype=torch.float32, output_loading_info=True
        )
        missing = sorted(
            key for key in report["missing_keys"] if "pooler" not in key
        )  # Never read.
        if with_head and not all(
            key.startswith(network.base_model_prefix + ".") for key in missing
        ):
            raise self.headless()
        if missing:
            raise UserError(
                f"The encoder {self.name!r} lacks {len(missing)} of its weights, such as "
                f"{missing[0]}. Download it again, or use another."
            )
        return network

    def headless(self) -> UserError:
        return UserError(
            f"The encoder {self.name!r} has no pretrained language-model head that can be read. "
            "Train without one by adding --set verbalise=false, or use an encoder such as RoBERTa."
        )

    def _load(self, kind: Any, **options: Any) -> Any:
        with self._loading():
            return kind.from_pretrained(self.name, revision=self.commit or "main", **options)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            with quietly():
                yield
        except (OSError, ValueError, RuntimeError, SafetensorError, UnpicklingError) as error:
            at = f" at revision {self.commit}" if self.commit else ""
            cause = str(error).partition("\n")[0]
            raise UserError(
                f"The encoder {self.name!r}{at} could not be loaded. Check the name and that "
                f"huggingface.co can be reached, or name a local folder with --encoder. ({cause})"
            ) from None


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' progress bars, or its report of the layers that are left out."""
    with ExitStack() as restore:
        restore.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if logging.is_progress_bar_enabled():
            restore.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        yield


def circumstances(settings: Settings) -> dict[str, str]:
    """What an encoder's vectors depend on. A folder is known by its content, wherever it is."""
    source = Source(settings.encoder, settings.revision)
    floats = "bf16" if uses_bfloat16(settings) else "fp32"
    return {
        "weights": source.identity if source.commit else _content(source.name, "[!.]*"),
        "device": device().type,
        "precision": f"int8, {floats}" if uses_integers(settings, source.config()) else floats,
    }


def _content(folder: str, *patterns: str) -> str:
    files = sorted(file for pattern in patterns for file in Path(folder).glob(pattern))
    return digest(*(_checksum(file, file.stat().st_ctime_ns) for file in files if file.is_file()))


@cache
def _checksum(path: Path, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "blake2b").hexdigest()


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def uses_bfloat16(settings: Settings, where: torch.device | None = None) -> bool:
    if settings.precision != "auto":
        return settings.precision == "bf16"
    if (kind := (where or device()).type) == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return kind == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def uses_integers(settings: Settings, config: Any) -> bool:
    is_bert = config.model_type in ("bert", "camembert", "roberta", "xlm-roberta")
    return (
        settings.quantise
        and settings.precision == "auto"
        and not settings.epochs
        and device().type == "cpu"
        and is_bert
        and config.hidden_act == "gelu"
    )


@contextmanager
def on_one_core() -> Iterator[int]:
    """Sums then come out the same on any number of cores. Yields that number."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield cores
    finally:
        torch.set_num_threads(cores)


def on_every_core(work: Callable[[T], U], tasks: Iterable[T]) -> Iterator[U]:
    """The results in order. Small tasks go faster side by side than each spread over the cores."""
    with on_one_core() as cores, ExitStack() as stack:
        stack.callback((pool := ThreadPoolExecutor(cores)).shutdown, cancel_futures=True)
        yield from pool.map(work, tasks)
