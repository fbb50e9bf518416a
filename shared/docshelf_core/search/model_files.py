"""What the embedding model needs: its libraries, and two files from the user's folder or the model hub."""

import os
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

from docshelf_core.errors import ConfigError, SourceError, one_line

_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_LIBRARIES = ("onnxruntime", "tokenizers", "numpy")


def why_model_is_off(model: str) -> str:
    """Why search must do without the model, or nothing if it can run. No library is imported to find out."""
    if model.lower() == "off":
        return "the embedding model is off"
    for library in _LIBRARIES:
        if find_spec(library) is None:
            return f"the embedding model needs {library}, which is not installed"
    return ""


class ModelFiles:
    """The network and tokenizer of the model that `DOCSHELF_MODEL` names."""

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
        network = self._network()
        if network is None or not self.present():
            raise ConfigError(f"DOCSHELF_MODEL: {self.folder} does not hold {_TOKENIZER} and an ONNX model")
        return network, self.folder / _TOKENIZER

    def obtain(self) -> None:
        """Download the model unless it is here. Only builders do this, so no call ever waits for the hub."""
        if self.present() or not self._from_hub:
            return
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The hub's client reads this when it is imported.
        from huggingface_hub.errors import EntryNotFoundError

        try:
            self._download(_TOKENIZER)
            try:
                self._download(_NETWORKS[0])
            except EntryNotFoundError:
                self._download(_NETWORKS[1])
        except Exception as error:  # The hub's client also lets its HTTP library's errors through.
            message = (
                f"Cannot download the model {self._model} ({one_line(error)}); set DOCSHELF_MODEL to a folder, or off"
            )
            raise SourceError(message, "unreachable") from error

    def _download(self, name: str) -> None:
        from huggingface_hub import hf_hub_download

        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f"{target.name}.{os.getpid()}")
        shutil.copyfile(hf_hub_download(self._model, name), unfinished)
        unfinished.replace(target)
