"""What the end-to-end and interop tests share."""

from .bench import KONTRAK, ROOT, Bench, Skip, each
from .server import DROP, Response, in_turn, reply

__all__ = ["DROP", "KONTRAK", "ROOT", "Response", "Bench", "Skip", "each", "in_turn", "reply"]
