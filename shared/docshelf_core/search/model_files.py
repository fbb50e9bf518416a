"""Where the embedding model's two files are: a folder that the user chose, or a copy from the model hub."""

import os
import re
import shutil
from pathlib import Path

from docshelf_core.errors import ConfigError, SourceError, one_line

_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class ModelFiles:
    def __init__(self, model: str, downloads: Path) -> None:
        self._model = model
        chosen = Path(model).expanduser()
        self._from_hub = bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model)) and not chosen.is_dir()
        self.folder = downloads / model.replace("/", "--") if self._from_hub else chosen.absolute()

    def _network(self) -> Path | None:
        return next((path for name in _NETWORKS if (path := self.folder / name).is_file()), None)

    def present(self) -> bool:
        return self._network() is not None and (self.folder / _TOKENIZER).is_file()

    def paths(self) -> tuple[Path, Path]:
        """The network and its tokenizer."""
        if (network := self._network()) is None or not self.present():
            raise ConfigError(f"DOCSHELF_MODEL: {self.folder} does not hold {_TOKENIZER} and an ONNX model")
        return network, self.folder / _TOKENIZER

    def obtain(self) -> None:
        """Download the model unless it is here. Only builders do this, so no call ever waits for the hub."""
        if self.present() or not self._from_hub:
            return
        from huggingface_hub.errors import EntryNotFoundError

        try:
            self._download(_TOKENIZER)
            try:
                self._download(_NETWORKS[0])
            except EntryNotFoundError:
                self._download(_NETWORKS[1])
        except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
            message = (
                f"Cannot download the model {self._model} ({one_line(error)}); set DOCSHELF_MODEL to a folder, or off"
            )
            raise SourceError(message, "unreachable") from error

    def _download(self, name: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download

        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f"{target.name}.{os.getpid()}")
        shutil.copyfile(hf_hub_download(self._model, name), unfinished)
        unfinished.replace(target)
