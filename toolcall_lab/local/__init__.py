"""A real model on this computer: its weights and its server."""
