"""Weights of SmolLM3's shape and a few hundred kilobytes, made of seeded noise, as a publisher would lay them out."""

import json

import ml_dtypes
import numpy
from safetensors.numpy import save_file

WIDTH = 64
SPECIAL = ["<|im_start|>", "<|im_end|>"]
# How a byte-level tokenizer spells the 256 bytes: 188 as themselves, and the rest from U+0100 on.
BYTES = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
CONFIG = {
    "num_hidden_layers": 1,
    "max_position_embeddings": 4096,
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "rope_theta": 10000.0,
    "rms_norm_eps": 1e-6,
}


def publish(folder):
    """Write the publisher's files, and give back the tensors in them."""
    vocabulary = {text: number for number, text in enumerate([*BYTES, "ab"])}
    added = [{"id": len(vocabulary) + place, "content": text, "special": True} for place, text in enumerate(SPECIAL)]
    tokenizer = {"model": {"vocab": vocabulary, "merges": ["a b"]}, "added_tokens": added}
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": SPECIAL[1]}))

    shapes = {"embed_tokens": (len(vocabulary) + len(added), WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"}
    shapes |= {f"layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    noise = numpy.random.default_rng(0)
    tensors = {f"model.{n}.weight": noise.normal(size=shape).astype(ml_dtypes.bfloat16) for n, shape in shapes.items()}
    for part in (1, 2):
        save_file(dict(list(tensors.items())[part - 1 :: 2]), folder / f"model-0000{part}-of-00002.safetensors")
    return tensors
