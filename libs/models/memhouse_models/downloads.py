"""First-run downloads: where they are kept, and fetching them from conda-forge."""

import asyncio
import os
import shutil
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import platformdirs

CHANNEL = "conda-forge"
SPACY_MODEL = "spacy-model-en_core_web_sm=3.8"
TESSERACT = "tesseract-5"
COMPLETE = ".complete"  # written last, and lists the folder's files


class DownloadError(Exception):
    """A first-run download failed. The message says which, and why."""


def cache_dir() -> Path:
    if chosen := os.environ.get("MEMHOUSE_CACHE_DIR"):
        return Path(chosen).absolute()
    if os.geteuid() == 0:
        return platformdirs.site_cache_path("memhouse")
    return platformdirs.user_cache_path("memhouse")


def is_installed(folder: Path) -> bool:
    """Whether it was filled, and still has its files. A cache cleaner may delete only some."""
    try:
        names = (folder / COMPLETE).read_text("utf-8").splitlines()
    except OSError:
        return False
    return all(os.path.lexists(f"{folder}/{name}") for name in names)


def _mark_installed(folder: Path) -> None:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    names = [str(path) for path in paths if not any(p.startswith(".") for p in path.parts)]
    partial = folder / f"{COMPLETE}.partial"
    partial.write_text("\n".join(names), "utf-8")
    partial.replace(folder / COMPLETE)


def cached_copy(name: str, root: Path | None) -> Path | None:
    """The cache's folder `name`, if it can be installed from there into `root`."""
    folder = cache_dir() / name
    return folder if root and root != cache_dir() and is_installed(folder) else None


async def cached(
    name: str, title: str, fetch: Callable[[Path], Awaitable[None]], root: Path | None = None
) -> Path:
    """Return the folder `name`, which `fetch` fills once, however many processes ask.

    It is in `root`, which by default is the cache.
    """
    folder = (root or cache_dir()) / name
    if is_installed(folder):
        return folder
    from filelock import AsyncFileLock  # every command imports this module, and few download

    umask = os.umask(0o022)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(folder.parent / f"{name}.lock"):
            if not is_installed(folder):
                verb = "Installing" if cached_copy(name, root) else "Downloading"
                print(f"{verb} {title} (first run only) ...", file=sys.stderr, flush=True)
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                await fetch(folder)
                _mark_installed(folder)
    except Exception as error:
        cause = " ".join(str(error).split())
        raise DownloadError(f"Could not download {title} into {folder}: {cause}") from error
    finally:
        os.umask(umask)
    return folder


async def _import_rattler() -> None:
    from memhouse_models.conda_client import import_client

    await asyncio.to_thread(import_client, cache_dir())


async def conda_environment(name: str, title: str, *specs: str, root: Path | None = None) -> Path:
    """Install programs with their dependencies, and return the folder of their executables."""

    async def fetch(folder: Path) -> None:
        await _import_rattler()
        import rattler

        progress = sys.stderr.isatty()
        records: list[rattler.RepoDataRecord]
        if earlier := cached_copy(name, root):
            # Its programs have their own path compiled in, so they cannot be moved. The same
            # packages are installed again, and the cache has those too.
            records = [*map(rattler.PrefixRecord.from_path, earlier.glob("conda-meta/*.json"))]
        else:
            records = await rattler.solve(
                [CHANNEL],
                specs,
                gateway=rattler.Gateway(cache_dir() / "repodata", show_progress=progress),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
        await rattler.install(records, folder, cache_dir() / "packages", show_progress=progress)
        if root:
            (folder / "CACHEDIR.TAG").unlink(missing_ok=True)  # some cleaners search for it

    return await cached(name, title, fetch, root) / "bin"


async def tesseract() -> Path:
    """Return the OCR program. Its package has the models for every language."""
    title = "Tesseract for OCR, 500 MB on disk"
    return await conda_environment(TESSERACT, title, "tesseract >=5.5,<6") / "tesseract"


def installed_tesseract() -> Path | None:
    folder = cache_dir() / TESSERACT
    return folder / "bin" / "tesseract" if is_installed(folder) else None


async def spacy_model() -> Path:
    """Return the folder that has the model's config.cfg."""

    async def fetch(folder: Path) -> None:
        await _import_rattler()
        import rattler
        from rattler.package_streaming import download_and_extract

        found = await rattler.Gateway(cache_dir() / "repodata").query(
            [CHANNEL], ["noarch"], [SPACY_MODEL], recursive=False
        )
        record = max(record for records in found for record in records)
        await download_and_extract(rattler.Client(), record.url, folder, record.sha256)

    folder = await cached("spacy-en-3.8", "spaCy's English model, 13 MB", fetch)
    return next(folder.rglob("config.cfg")).parent
