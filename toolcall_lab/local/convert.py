"""SmolLM3's published weights as the 8-bit GGUF file that llama.cpp loads.

Packaged builds of llama.cpp leave its converter out, and Ollama's does not know this architecture.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the weights are stored in)
import numpy
from safetensors import safe_open
from tqdm import tqdm

_ROWS_AT_ONCE = 4096


def convert(weights: Path, target: Path) -> None:
    config = json.loads((weights / "config.json").read_bytes())
    unfinished = target.with_suffix(".tmp")
    writer = gguf.GGUFWriter(unfinished, "smollm3")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, weights)
    try:
        _write_with_tensors(writer, weights, config)
        writer.close()
        unfinished.replace(target)
    finally:
        writer.close()
        unfinished.unlink(missing_ok=True)


def _add_tokenizer(writer: Any, weights: Path) -> None:
    tokenizer = json.loads((weights / "tokenizer.json").read_bytes())
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(len(tokens))), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(weights, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def _write_with_tensors(writer: Any, weights: Path, config: dict[str, Any]) -> None:
    """One tensor at a time, so that converting needs less memory than running the model does."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    places = []
    for file in sorted(weights.glob("*.safetensors")):
        with safe_open(file, "np") as stored:
            places += [(file, name, stored.get_slice(name).get_shape()) for name in stored.keys()]  # noqa: SIM118
    for _file, name, shape in places:
        size = numpy.prod(gguf.quant_shape_to_byte_shape(shape, _kind(shape)))
        new_name = names.get_name(name, try_suffixes=(".weight",))
        writer.add_tensor_info(new_name, shape, numpy.dtype("float32"), int(size), raw_dtype=_kind(shape))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for file, name, shape in tqdm(places, unit="tensor"):
        with safe_open(file, "np") as stored:
            tensor = stored.get_tensor(name)
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows; the published weights pair each head's two halves.
            tensor = tensor.reshape(count, 2, -1, shape[1]).swapaxes(1, 2).reshape(shape)
        parts = (tensor[row : row + _ROWS_AT_ONCE].astype("float32") for row in range(0, len(tensor), _ROWS_AT_ONCE))
        writer.write_tensor_data(numpy.concatenate([gguf.quantize(part, _kind(shape)) for part in parts]))


def _kind(shape: list[int]) -> Any:
    return gguf.GGMLQuantizationType.Q8_0 if len(shape) == 2 else gguf.GGMLQuantizationType.F32
