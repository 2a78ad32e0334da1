"""Finding the weights: the file that TOOLCALL_LOCAL_MODEL names, or SmolLM3, downloaded once."""

import os
from dataclasses import dataclass
from pathlib import Path

import gguf

from toolcall_lab.language import _
from toolcall_lab.local.header import read_header
from toolcall_lab.settings.local import LocalModelError

NAME = "SmolLM3-3B"
TEMPLATE = Path(__file__).with_name("smollm3.jinja")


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


def find_weights() -> Weights:
    return examine(Path(os.environ["TOOLCALL_LOCAL_MODEL"]))


def examine(path: Path) -> Weights:
    header = read_header(path)
    if header is None or path.stat().st_size < header.size:
        raise LocalModelError(_("{path} is damaged.").format(path=path))
    kinds = {kind.value: kind.name.partition("_")[2] for kind in gguf.LlamaFileType}
    quantisation = kinds.get(header.facts.get("general.file_type"), "GGUF")
    if header.facts.get("general.architecture") == "smollm3":
        return Weights(path, NAME, quantisation, TEMPLATE)
    return Weights(path, path.stem, quantisation, None)
