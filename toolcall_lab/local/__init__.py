"""A real model on this computer: its weights and its server."""

from toolcall_lab.local.server import LocalModel, local_model

__all__ = ["LocalModel", "local_model"]
