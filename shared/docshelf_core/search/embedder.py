"""A sentence-embedding model, run in this process."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from docshelf_core.errors import ConfigError, one_line

MAX_TOKENS = 128
Vector = NDArray[np.float32]


class Embedder:
    def __init__(self, network: Path, tokenizer: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more threads shorten the wait a little and cost far more CPU
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        try:
            editable = Tokenizer.from_file(tokenizer)
            editable.padding, editable.truncation = None, Truncation(max_length=MAX_TOKENS)
            self._tokenizer = editable.compile()
            self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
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
