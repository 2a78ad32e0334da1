"""Support code for the Tool Call Lab notebooks."""

from toolcall_lab.client.connection import connect
from toolcall_lab.diagnosis import Problem, diagnose
from toolcall_lab.display import show
from toolcall_lab.language import use_language
from toolcall_lab.replies.streams import assemble

__all__ = ["Problem", "assemble", "connect", "diagnose", "show", "use_language"]
