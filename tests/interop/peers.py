"""Starts this folder's Node programs."""
from pathlib import Path

from support import Bench


def start_node(bench: Bench, script: str, *arguments: str, env: dict[str, str] | None = None) -> str:
    """Gives the address that it prints."""
    return bench.start("node", Path(__file__).with_name(script), *arguments, env=env).output_through("\n").strip()
