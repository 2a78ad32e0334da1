"""SmolLM3's published weights as the 8-bit GGUF file that llama-server loads.

Packaged builds of llama.cpp leave its converter out, and Ollama's does not know this architecture.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the weights are stored in)
import numpy
from safetensors import safe_open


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
    _add_tensors(writer, weights, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(target)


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


def _add_tensors(writer: Any, weights: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for file in sorted(weights.glob("*.safetensors")):
        with safe_open(file, "np") as stored:
            for name in stored.keys():  # noqa: SIM118  (not a dict)
                tensor = stored.get_tensor(name).astype(numpy.float32)
                if count := heads.get(name.split(".")[-2]):
                    # llama.cpp rotates neighbouring rows; the published weights pair each head's two halves.
                    tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
                kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
                new_name = names.get_name(name, try_suffixes=(".weight",))
                writer.add_tensor(new_name, gguf.quantize(tensor, kind), raw_dtype=kind)
