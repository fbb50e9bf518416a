"""A sentence-embedding model, run in this process."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from docshelf_core.errors import ConfigError, one_line

MAX_TOKENS = 128
Vector = NDArray[np.float32]


class Embedder:
    """Turns a text into a vector. Making one raises ConfigError if the model or its libraries cannot be loaded."""

    def __init__(self, network: Path, tokenizer: Path) -> None:
        # Without this, importing onnxruntime writes a device id and starts reporting to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # More threads shorten the wait a little, and cost far more CPU.
            options.enable_cpu_mem_arena = False
            options.log_severity_level = 3
            onnxruntime.disable_telemetry_events()  # Windows has a channel of its own.
            editable = Tokenizer.from_file(tokenizer)
            editable.padding = None
            editable.truncation = Truncation(max_length=MAX_TOKENS)
            self._tokenizer = editable.compile()
            self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # The errors of onnxruntime share no narrower base.
            raise ConfigError(
                f"DOCSHELF_MODEL: cannot load the model in {tokenizer.parent}: {one_line(error)}"
            ) from error
        self._inputs = [each.name for each in self._session.get_inputs()]

    def embed(self, text: str) -> Vector:
        """The mean of the token vectors, at unit length. One text at a time: batches are no quicker on one thread."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        total: Vector = self._session.run(None, {name: given[name] for name in self._inputs})[0][0].sum(axis=0)
        return total / np.float32(np.linalg.norm(total))
