"""Serve the built site to a class and, with --local, answer their own questions with a model on this computer."""
