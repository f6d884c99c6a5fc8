"""Where the embedding model's files are: in the operator's folder, or fetched once from a hub."""

import tempfile
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from graph.errors import VouchError
from graph.settings import Settings

# The quantised one is a quarter of the size and nearly twice as fast, and classifies as well.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "config.json")


class NoModel(VouchError):
    """Why there is no embedding model."""


def model_files(settings: Settings) -> tuple[Path, str]:
    """The model's folder, and the name within it of its weights."""
    name = settings.embedding_model
    folder = Path(name)
    if not folder.is_absolute():
        folder = settings.folder("models") / name.replace("/", "--")
        if not folder.exists():
            _download(name, folder)
    return folder, _weights_among([file for file in _WEIGHTS if (folder / file).is_file()])


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import HfApi, constants, logging
    from huggingface_hub.utils.tqdm import disable_progress_bars

    constants.HF_HUB_DISABLE_TELEMETRY = True
    disable_progress_bars()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    hub = HfApi()
    try:
        # Unlike a download, this is tried only once, so a machine without a network goes on soon.
        listing = hub.model_info(name, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
        files = {file.rfilename for file in listing.siblings or ()}
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch, "model")
            for file in (*files.intersection(_TOKENIZER), _weights_among(files)):
                hub.hf_hub_download(name, file, revision=listing.sha, local_dir=staged)
            with suppress(OSError):  # another worker was first
                staged.rename(folder)
    except NoModel:
        raise
    except Exception as error:  # the client's errors share no base
        raise NoModel(f"could not be downloaded ({type(error).__name__})") from error


def _weights_among(files: Container[str]) -> str:
    for name in _WEIGHTS:
        if name in files:
            return name
    raise NoModel(f"has none of {', '.join(_WEIGHTS)}")
