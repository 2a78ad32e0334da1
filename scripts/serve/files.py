"""The site's files: rightly typed, compressed once, and checked again at every visit."""

import asyncio
import gzip
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tornado.web import HTTPError, RequestHandler

# Not the mimetypes module, which on Windows takes what the registry says: text/plain for .js, on some machines.
CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".ico": "image/vnd.microsoft.icon",
    ".ipynb": "application/json",
    ".jpg": "image/jpeg",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".md": "text/markdown; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".py": "text/plain; charset=utf-8",
    ".svg": "image/svg+xml",
    ".ttf": "font/ttf",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
    ".webmanifest": "application/manifest+json",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".zip": "application/zip",
}


@dataclass(frozen=True)
class Body:
    plain: bytes
    compressed: bytes
    digest: str

    @classmethod
    def of(cls, content: bytes) -> "Body":
        return cls(content, gzip.compress(content, 6, mtime=0), hashlib.sha256(content).hexdigest()[:32])


class Site:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._bodies: dict[Path, tuple[tuple[int, int], asyncio.Future[Body]]] = {}

    def find(self, address: str) -> Path:
        """The file or folder at this address. Hidden ones are left out, as the folder may also hold .git or .env."""
        parts = [part for part in address.split("/") if part]
        # On Windows, a backslash or a colon could name another drive or computer.
        if any((part.startswith(".") and part != ".env.example") or set(part) & set("\\:\0") for part in parts):
            raise HTTPError(404)
        path = Path(os.path.realpath(self._folder.joinpath(*parts)))
        if not path.is_relative_to(self._folder) or not os.path.exists(path):
            raise HTTPError(404)
        return path

    async def read(self, file: Path) -> Body:
        """Thirty browsers that ask at once share one reading, made off the thread that answers the others."""
        facts = file.stat()
        version = (facts.st_mtime_ns, facts.st_size)
        if file not in self._bodies or self._bodies[file][0] != version:
            self._bodies[file] = version, asyncio.ensure_future(asyncio.to_thread(lambda: Body.of(file.read_bytes())))
        try:
            return await self._bodies[file][1]
        except OSError:
            self._bodies.pop(file, None)
            raise HTTPError(404) from None


class Files(RequestHandler):
    def initialize(self, site: Site, model_name: str | None) -> None:
        self._site = site
        self._model_name = model_name

    async def get(self, address: str) -> None:
        file = self._site.find(address)
        if file.is_dir():
            if not self.request.path.endswith("/"):
                return self.redirect(f"./{self.request.path.rpartition('/')[2]}/?{self.request.query}".rstrip("?"))
            file = self._site.find(address + "/index.html")
        body = await self._site.read(file)
        if self._model_name and file.name == "jupyter-lite.json":
            body = Body.of(self._with_model(body.plain))
        compress = "gzip" in self.request.headers.get("Accept-Encoding", "") and len(body.compressed) < len(body.plain)
        self.set_header("Cache-Control", "no-cache")
        self.set_header("Vary", "Accept-Encoding")
        self.set_header("Etag", f'W/"{body.digest}"')
        if self.check_etag_header():
            return self.set_status(304)
        self.set_header("Content-Type", CONTENT_TYPES.get(file.suffix.lower(), "application/octet-stream"))
        if compress:
            self.set_header("Content-Encoding", "gzip")
        self.write(body.compressed if compress else body.plain)

    head = get

    def _with_model(self, content: bytes) -> bytes:
        """Tell the browser's kernels of the model. The built files never do, so a static host only replays."""
        settings: dict[str, Any] = json.loads(content)
        for plugin in settings.get("jupyter-config-data", {}).get("litePluginSettings", {}).values():
            if "loadPyodideOptions" in plugin:
                plugin["loadPyodideOptions"].setdefault("env", {}).update(
                    TOOLCALL_CLASS_URL=f"{self.request.protocol}://{self.request.host}/v1/",
                    TOOLCALL_CLASS_MODEL=self._model_name,
                )
        return json.dumps(settings).encode()
