"""Fetches one file into the Hugging Face cache, whose own locks make it safe for several processes at once."""

import sys
from pathlib import Path

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars


def download(repository: str, revision: str, name: str, show_progress: bool) -> Path:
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
