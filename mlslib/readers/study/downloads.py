"""Fetch the public cohorts' files, checked against their hashes."""

import hashlib
import os
import tomllib
from pathlib import Path

from mlslib._common import InputError, bundled


def fetch(cohort: str) -> Path:
    """Return the cache folder, after downloading what it lacks. ``MLSLIB_DATA`` moves it."""
    registry = (bundled("data") / "studies" / "downloads.toml").read_text(encoding="utf-8")
    return fetch_files(tomllib.loads(registry)[cohort])


def fetch_files(files: dict[str, dict[str, str]]) -> Path:
    """Put each file in the cache, given its ``url`` and ``sha256``."""
    import pooch  # slow to import

    cache = pooch.create(
        path=pooch.os_cache("mlslib"),
        base_url="",
        env="MLSLIB_DATA",
        registry={name: f"sha256:{file['sha256']}" for name, file in files.items()},
        urls={name: file["url"] for name, file in files.items()},
    )
    for name, file in files.items():
        try:
            cache.fetch(name)
        except (OSError, ValueError) as error:
            raise InputError(_failure(cache.abspath / name, file, error)) from None
    return Path(cache.abspath)


def _failure(path: Path, file: dict[str, str], error: Exception) -> str:
    cause = "it has the wrong checksum" if "SHA256" in str(error) else type(error).__name__
    failed = f"Could not download {file['url']} ({cause})."
    if os.access(path, os.R_OK) and path.is_file():
        found = hashlib.sha256(path.read_bytes()).hexdigest()
        return (
            f"{path} has the wrong checksum: its SHA-256 is {found}, and "
            f"should be {file['sha256']}. {failed} Replace it with the raw file from that "
            "address, without opening and saving it in another program."
        )
    return f"{failed} Save it as {path}, or set MLSLIB_DATA to a folder that holds it."
