"""Runs adk-leak-arena's command line with the embedding model that leak-arena uses."""

import functools
import sys

from adk_leak_arena import config
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

MODEL = "Xenova/all-MiniLM-L6-v2"


def main() -> int:
    TextEmbedding.add_custom_model(
        model=MODEL,
        pooling=PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=MODEL),
        dim=384,
        model_file="onnx/model.onnx",
    )
    settings = config.ArenaConfig
    settings.__init__ = functools.partialmethod(settings.__init__, embedding_model=MODEL)

    from adk_leak_arena import cli

    return int(cli.main(sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())
