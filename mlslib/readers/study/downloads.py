"""Fetch the public cohorts' files, checked against their hashes."""

import tomllib
from pathlib import Path

import pooch

from mlslib._common import InputError, bundled


def fetch(cohort: str) -> Path:
    """Return the cache folder, after downloading what it lacks. ``MLSLIB_DATA`` moves it."""
    registry = (bundled("data") / "studies" / "downloads.toml").read_text(encoding="utf-8")
    return fetch_files(tomllib.loads(registry)[cohort])


def fetch_files(files: dict[str, dict[str, str]]) -> Path:
    """Put each file in the cache, given its ``url`` and ``sha256``."""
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
            cause = "it has the wrong checksum" if "SHA256" in str(error) else type(error).__name__
            raise InputError(
                f"Could not download {file['url']} ({cause}). Save it as {cache.abspath / name}, "
                "or set MLSLIB_DATA to a folder that holds it."
            ) from None
    return Path(cache.abspath)
