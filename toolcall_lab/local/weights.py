"""Finding the weights: the file that TOOLCALL_LOCAL_MODEL names, or SmolLM3, downloaded once."""

from dataclasses import dataclass
from pathlib import Path

import gguf

from toolcall_lab.language import _
from toolcall_lab.local import room
from toolcall_lab.local.header import read_header
from toolcall_lab.settings.local import LocalModelError, cache_folder, named_weights

NAME = "SmolLM3-3B"
PUBLISHED = "SmolLM3-Q4_K_M.gguf"
PUBLISHED_BYTES = 1_900_000_000
CONVERTED = "SmolLM3-Q8_0.gguf"
TEMPLATE = Path(__file__).with_name("smollm3.jinja")
_TAIL = 2**15


@dataclass(frozen=True)
class Weights:
    path: Path
    name: str
    quantisation: str
    template: Path | None  # None for the one in the file

    @property
    def note(self) -> str:
        """For a recording's provenance."""
        source = f"HuggingFaceTB/{NAME}" if self.template else self.path.name
        template = f"the template toolcall_lab/local/{TEMPLATE.name}" if self.template else "its own template"
        return f"{source} in {self.quantisation} at temperature 0, with {template}"


def find_weights(slots: int) -> Weights:
    if named := named_weights():
        if not named.is_file():
            message = _("TOOLCALL_LOCAL_MODEL names {path}, which is not a file. Give the path of a .gguf file.")
            raise LocalModelError(message.format(path=named))
        weights = examine(named, _("Copy the .gguf file again, or unset TOOLCALL_LOCAL_MODEL to download the model."))
    else:
        path = _kept()
        if not path:
            from toolcall_lab.local.download import fetch  # only now, since the hub's client is slow to import

            room.refuse_too_little_memory(PUBLISHED_BYTES, slots)
            path = fetch(cache_folder() / PUBLISHED, cache_folder() / CONVERTED)
        weights = examine(path, _("Delete it and run the command again, which fetches a new copy."))
    room.check_memory(weights.path.stat().st_size, slots)
    return weights


def _kept() -> Path | None:
    return next((path for name in (PUBLISHED, CONVERTED) if (path := cache_folder() / name).is_file()), None)


def _ends_in_zeros(path: Path, end: int) -> bool:
    """As a copy does that was given its full size first, and then broke off."""
    with path.open("rb") as file:
        file.seek(max(0, end - _TAIL))
        return not any(file.read(_TAIL))


def examine(path: Path, next_step: str = "") -> Weights:
    header, size = read_header(path), path.stat().st_size
    if header is None or (size >= header.size and _ends_in_zeros(path, header.size)):
        raise LocalModelError(_("{path} is damaged, or is not a GGUF file.").format(path=path) + "\n" + next_step)
    if size < header.size:
        message = _("{path} is cut short: it has {size:,} of its {whole:,} bytes.")
        raise LocalModelError(message.format(path=path, size=size, whole=header.size) + "\n" + next_step)
    kinds = {kind.value: kind.name.partition("_")[2] for kind in gguf.LlamaFileType}
    quantisation = kinds.get(header.facts.get("general.file_type", -1), "GGUF")
    if header.facts.get("general.architecture") == "smollm3":
        return Weights(path, NAME, quantisation, TEMPLATE)
    return Weights(path, path.stem, quantisation, None)
