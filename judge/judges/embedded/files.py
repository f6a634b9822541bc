"""The models' files: where they are, how they get there, and whether they are whole."""

import os
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from judge.core.errors import IncompleteError

FOLDER_VARIABLE = "JUDGE_MODEL_DIR"


@dataclass(frozen=True, slots=True)
class Repository:
    name: str
    revision: str


@dataclass(frozen=True, slots=True)
class ModelFile:
    repository: Repository
    name: str
    size: int
    crc32: int
    """Finds damage, several times faster than a hash. The pinned revision is what identifies the file."""


ENTAILMENT = Repository(
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
)
SIMILARITY = Repository(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)

ENTAILMENT_TOKENIZER = ModelFile(ENTAILMENT, "tokenizer.json", 16_316_151, 0xBB7A229E)
ENTAILMENT_WEIGHTS = ModelFile(ENTAILMENT, "model.safetensors", 557_652_046, 0x67397292)
SIMILARITY_TOKENIZER = ModelFile(SIMILARITY, "tokenizer.json", 9_081_518, 0x7ED9CD30)
SIMILARITY_WEIGHTS = ModelFile(SIMILARITY, "model.safetensors", 470_641_600, 0xEBA3DD09)
FILES = (ENTAILMENT_TOKENIZER, ENTAILMENT_WEIGHTS, SIMILARITY_TOKENIZER, SIMILARITY_WEIGHTS)


def locate(folder: Path | None, show_progress: bool) -> dict[ModelFile, Path]:
    """Every file, checked. A named folder is only read; without one, what is missing is downloaded."""
    if folder is None and os.environ.get(FOLDER_VARIABLE):
        folder = Path(os.environ[FOLDER_VARIABLE])
    if folder is None:
        paths = {file: _cached(file) or _download(file, show_progress) for file in FILES}
    else:
        paths = {file: _in_folder(file, folder.expanduser()) for file in FILES}
    for file, path in paths.items():
        _verify(file, path, "Delete it and run again to download it afresh." if folder is None else _filling(folder))
    return paths


def _in_folder(file: ModelFile, folder: Path) -> Path:
    owner, model = file.repository.name.split("/")
    plain = folder / model / file.name
    copied_cache = folder / f"models--{owner}--{model}" / "snapshots" / file.repository.revision / file.name
    for path in (plain, folder / owner / model / file.name, copied_cache):
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a folder that can't be entered)
            return path
    raise IncompleteError(f"The embedded judge's model is not in {folder}: {plain} is missing. {_filling(folder)}")


def _filling(folder: Path) -> str:
    commands = [
        f"  hf download {repository.name} {' '.join(file.name for file in FILES if file.repository == repository)}"
        f" --revision {repository.revision} --local-dir {folder / repository.name.split('/')[1]}"
        for repository in (ENTAILMENT, SIMILARITY)
    ]
    return "\n".join(["Fill the folder on a machine that has a network:", *commands])


def _cached(file: ModelFile) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(file.repository.name, file.name, revision=file.repository.revision)
    except OSError:
        return None
    return Path(found) if isinstance(found, str) else None


def _download(file: ModelFile, show_progress: bool) -> Path:
    try:
        return _fetch(file.repository.name, file.repository.revision, file.name, show_progress)
    except Exception as error:  # The client's errors differ by release and by HTTP library, and share no base.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise IncompleteError(
            f"The embedded judge's model is not on this machine, and {file.repository.name} could not be downloaded "
            f"from Hugging Face ({cause}). Run once with a network ({sum(f.size for f in FILES) // 10**6} MB), or "
            f"name a folder that holds the model in judge.model_dir or {FOLDER_VARIABLE}."
        ) from error


def _fetch(repository: str, revision: str, name: str, show_progress: bool) -> Path:
    """Into the Hugging Face cache, whose own locks make it safe for several processes at once."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

    reported, was_quiet = constants.HF_HUB_DISABLE_TELEMETRY, are_progress_bars_disabled()
    constants.HF_HUB_DISABLE_TELEMETRY = True
    if not show_progress:
        disable_progress_bars()
    try:
        # The download retries for half a minute when there is no network. This asks once.
        url = hf_hub_url(repository, name, revision=revision)
        get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        if show_progress:
            print(f"Downloading {repository}/{name} for the embedded judge, once.", file=sys.stderr)
        return Path(hf_hub_download(repository, name, revision=revision))
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = reported
        if not show_progress and not was_quiet:
            enable_progress_bars()


def _verify(file: ModelFile, path: Path, remedy: str) -> None:
    try:
        whole = path.stat().st_size == file.size and _crc32(path) == file.crc32
    except OSError as error:
        raise IncompleteError(f"The embedded judge can't read {path}: {error.strerror}.") from error
    if not whole:
        raise IncompleteError(
            f"The embedded judge's model file {path.resolve()} is damaged or of another revision. {remedy}"
        )


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
