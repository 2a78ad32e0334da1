"""Keeping a learner's course folder whole, current and safe to commit, without touching their work."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

import pydantic_core

from toolcall_lab.settings.course import MANIFEST, MARKER, RECORDINGS, course_files, shipped_course, write_whole
from toolcall_lab.wire import NOT_JSON, Json, as_dict, parse

# The manifest that version 0.1.0 did not write, with no digests for recordings, which are never replaced.
RELEASED = Path(__file__).with_name("released.json")

IGNORED = """\
# .env holds your key, and so may its copies and checkpoints.
.env*
*.env
*.env.*
env
env.txt
!/.env.example
.ipynb_checkpoints/
.virtual_documents/
.venv/
__pycache__/
"""


@dataclass
class Changes:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    repaired: list[str] = field(default_factory=list)
    remnants: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)


def keep_up(folder: Path) -> Changes:
    """Lay the course out, or bring it up to date. A clone is git's to update, and only gets .env."""
    changes = Changes()
    if not (folder / "toolcall_lab/settings").is_dir():
        _ignore_secrets(folder / ".gitignore", changes)
        _update_files(folder, changes)
    example = shipped_course() / MARKER
    if not (folder / ".env").exists() and not (folder / ".env").is_symlink() and example.is_file():
        write_whole(folder / ".env", example.read_bytes(), mode=0o600)
        changes.added.append(".env")
    return changes


def _ignore_secrets(file: Path, changes: Changes) -> None:
    own = file.read_bytes() if file.exists() else b""
    if IGNORED.encode() not in own.replace(b"\r\n", b"\n"):
        # At the end, where these lines win over any of the learner's.
        write_whole(file, own + b"\n" * bool(own) + IGNORED.encode())
        (changes.updated if own else changes.added).append(file.name)


def _update_files(folder: Path, changes: Changes) -> None:
    stored = _read_manifest(folder / MANIFEST)
    manifest = _read_manifest(RELEASED) | stored
    files = course_files()
    for name in _read_manifest(RELEASED).keys() - files.keys():
        # The course no longer has this file to put back, and replay stops at a recording that is not whole.
        if (file := folder / name).is_file() and _is_cut_short(name, own := file.read_bytes(), b""):
            changes.remnants.append(_remnant_name(name, own))
            file.replace(folder / changes.remnants[-1])
    try:
        for name, source in files.items():
            shipped = source.read_bytes()
            if _update_file(folder, name, shipped, as_dict(manifest.get(name)), changes):
                manifest[name] = fingerprint(name, shipped)
    finally:
        if manifest != stored:
            write_whole(folder / MANIFEST, json.dumps(manifest, indent=1).encode())


def _read_manifest(file: Path) -> Json:
    return as_dict(parse(file.read_bytes())) if file.exists() else {}


def _update_file(folder: Path, name: str, shipped: bytes, laid_out: Json, changes: Changes) -> bool:
    """Deal with one file, and say whether it is now the shipped version."""
    file = folder / name
    if not file.exists():
        write_whole(file, shipped)
        changes.added.append(name)
        return True
    own = file.read_bytes()
    if own == shipped:
        return True
    theirs, ours = fingerprint(name, own), fingerprint(name, shipped)
    if theirs["text"] == ours["text"] and theirs != laid_out:
        return True  # only run or saved again, so its outputs stay
    if theirs["text"] == laid_out.get("text"):
        if name.startswith(RECORDINGS):
            _keep_earlier_replies(file, own)
        write_whole(file, shipped)
        changes.updated.append(name)
    elif _is_cut_short(name, own, shipped):
        if not shipped.startswith(own):  # it may hold some of the learner's work
            changes.remnants.append(_remnant_name(name, own))
            write_whole(folder / changes.remnants[-1], own)
        write_whole(file, shipped)
        changes.repaired.append(name)
    else:
        (changes.edited if ours["text"] == laid_out.get("text") else changes.outdated).append(name)
        return False
    return True


def _keep_earlier_replies(file: Path, content: bytes) -> None:
    """An edited or copied notebook still sends the old requests. Without "lesson", a file is the learner's own."""
    recording = {key: value for key, value in as_dict(parse(content)).items() if key != "lesson"}
    earlier = file.with_name(f"earlier-{file.stem}-{_digest(content)[:8]}.json")
    write_whole(earlier, json.dumps(recording, indent=1, ensure_ascii=False).encode())


def _remnant_name(name: str, content: bytes) -> str:
    return f"{name}.{_digest(content)[:8]}.cut-short"


def _is_cut_short(name: str, own: bytes, shipped: bytes) -> bool:
    if not own:
        return True
    if not name.endswith((".ipynb", ".json")):
        # A learner who deletes the end of a file stops at the end of a line.
        return shipped.startswith(own) and b"\n" not in shipped[len(own) - 1 : len(own) + 1]
    try:
        pydantic_core.from_json(own)
    except ValueError as error:
        return own.startswith(b"{") and str(error).startswith("EOF")
    return False


def fingerprint(name: str, content: bytes) -> Json:
    """A digest of the bytes, and one of just what a learner could have typed."""
    typed = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").rstrip()
    if name.endswith(".ipynb") and (notebook := parse(content)) is not NOT_JSON:
        try:
            cells = [(cell["cell_type"], "".join(cell["source"]).rstrip()) for cell in notebook["cells"]]
        except (KeyError, TypeError):
            pass
        else:
            # Shift+Enter in the last cell adds an empty one.
            typed = json.dumps([cell for cell in cells if cell[1]]).encode()
    return {"bytes": _digest(content), "text": _digest(typed)}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
