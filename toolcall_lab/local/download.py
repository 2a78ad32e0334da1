"""Fetching SmolLM3 from the Hugging Face hub, or from the mirror that HF_ENDPOINT names.

The hub's own client throws a half-finished file away, so it is asked only where a file is and what it should be.
"""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import filelock
import httpx2
import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from tqdm import tqdm

from toolcall_lab.language import _
from toolcall_lab.local.room import check_disk, gigabytes
from toolcall_lab.settings.local import LocalModelError
from toolcall_lab.settings.network import http_client
from toolcall_lab.wire import clip

GGUF_REPOSITORY = "ggml-org/SmolLM3-3B-GGUF"
PUBLISHER_REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
PUBLISHER_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model-00001-of-00002.safetensors",
    "model-00002-of-00002.safetensors",
)
MIRROR = "https://hf-mirror.com"
_REFUSALS = (401, 403, 404, 410, 451)
_CONVERTED_SHARE = 0.54  # 8.5 bits a weight, from 16
_PATIENCE = 30.0


@dataclass(frozen=True)
class _Remote:
    name: str
    url: str
    size: int
    etag: str


def fetch(published: Path, converted: Path) -> Path:
    """The published file, or else one converted from the publisher's weights."""
    if isinstance(cached := hub.try_to_load_from_cache(GGUF_REPOSITORY, published.name), str):
        return Path(cached)
    published.parent.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(published.with_name("download.lock"), blocking=False):
            return _fetch_either(published, converted)
    except filelock.Timeout:
        raise LocalModelError(_("Another command is downloading the model. Let it finish, then try again.")) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OfflineModeIsEnabled) as error:
        status = _status(error)
        message = _(
            "The model could not be downloaded from {hub}: {words}\n"
            "Check the network and run the command again, which goes on from where it stopped.\n"
            "In China, first set HF_ENDPOINT={mirror} in the terminal. "
            "With no network, set TOOLCALL_LOCAL_MODEL to a copy of the .gguf file."
        )
        words = f"HTTP {status}" if status else clip(str(error) or type(error).__name__, 200)
        raise LocalModelError(message.format(hub=_endpoint(), words=words, mirror=MIRROR)) from None


def _fetch_either(published: Path, converted: Path) -> Path:
    try:
        _download([_look_up(GGUF_REPOSITORY, published.name)], published.parent)
        return published
    except (HfHubHTTPError, httpx2.HTTPStatusError) as error:
        if _status(error) not in _REFUSALS:
            raise
        line = _("{hub} refused {file} ({status}), so the publisher's own weights will be converted instead.")
        print(line.format(hub=_endpoint(), file=published.name, status=_status(error)), flush=True)
    _convert_the_publishers(converted)
    return converted


def _convert_the_publishers(target: Path) -> None:
    from toolcall_lab.local.convert import convert

    downloads = target.with_name("publisher")
    cached = [hub.try_to_load_from_cache(PUBLISHER_REPOSITORY, name) for name in PUBLISHER_FILES]
    if all(isinstance(path, str) for path in cached):
        source = Path(str(cached[0])).parent
    else:
        source = downloads
        source.mkdir(exist_ok=True)
        _download([_look_up(PUBLISHER_REPOSITORY, name) for name in PUBLISHER_FILES], source, _CONVERTED_SHARE)
    size = int(sum((source / name).stat().st_size for name in PUBLISHER_FILES) * _CONVERTED_SHARE)
    check_disk(target.parent, size)
    print(_("Converting, once, to {path} ({size}).").format(path=target, size=gigabytes(size)), flush=True)
    convert(source, target)
    shutil.rmtree(downloads, ignore_errors=True)


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").strip().rstrip("/")


def _status(error: Exception) -> int | None:
    return error.response.status_code if isinstance(error, HfHubHTTPError | httpx2.HTTPStatusError) else None


def _look_up(repository: str, name: str) -> _Remote:
    url = hub.hf_hub_url(repository, name, endpoint=_endpoint())
    found = hub.get_hf_file_metadata(url, token=False, timeout=_PATIENCE, endpoint=_endpoint())
    if not (found.commit_hash and found.size and found.etag):
        raise httpx2.DecodingError(_("something else answered, such as the Wi-Fi's sign-in page"))
    return _Remote(name, url, found.size, found.etag)


def _download(remotes: list[_Remote], folder: Path, spare_share: float = 0) -> None:
    whole = sum(remote.size for remote in remotes)
    files = [path for remote in remotes for path in (folder / remote.name, _unfinished(folder, remote))]
    here = min(whole, sum(path.stat().st_size for path in files if path.exists()))
    if here:
        line = _("Going on with the download of the model to {folder}: {left} of {size} is left.")
    else:
        line = _("Downloading the model, once, to {folder}: {size}. Ctrl+C stops it, and the next run goes on.")
    print(line.format(folder=folder, size=gigabytes(whole), left=gigabytes(whole - here)), flush=True)
    check_disk(folder, whole - here + int(whole * spare_share))
    for remote in remotes:
        if not (folder / remote.name).exists():
            unfinished = _unfinished(folder, remote)
            with unfinished.open("ab") as file:
                _fill(file, remote)
            _verify(unfinished, remote)
            unfinished.replace(folder / remote.name)


def _unfinished(folder: Path, remote: _Remote) -> Path:
    return folder / f"{remote.name}.part"


def _fill(file: BinaryIO, remote: _Remote) -> None:
    """Ask for the rest again after each break, as long as every try gets further."""
    with (
        http_client(httpx2.URL(remote.url)) as http,
        tqdm(desc=remote.name, total=remote.size, initial=file.tell(), unit="B", unit_scale=True) as bar,
    ):
        while (start := file.tell()) < remote.size:
            headers = {"accept-encoding": "identity"} | ({"range": f"bytes={start}-"} if start else {})
            try:
                with http.stream("GET", remote.url, headers=headers, follow_redirects=True, timeout=_PATIENCE) as reply:
                    if reply.raise_for_status().status_code != 206:  # a server that cannot resume starts over
                        file.seek(file.truncate(0))
                    for piece in reply.iter_bytes():
                        file.write(piece[: remote.size - file.tell()])
                        bar.update(file.tell() - bar.n)
                        if file.tell() == remote.size:
                            return
                raise httpx2.ReadError(_("the file ended early"))
            except httpx2.TransportError:
                if file.tell() <= start:
                    raise


def _verify(path: Path, remote: _Remote) -> None:
    """The hub names a large file by its SHA-256."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    if path.stat().st_size != remote.size or (len(remote.etag) == 64 and digest.hexdigest() != remote.etag):
        path.unlink()
        message = _("{file} arrived damaged, and was deleted. Run the command again to download it afresh.")
        raise LocalModelError(message.format(file=remote.name))
