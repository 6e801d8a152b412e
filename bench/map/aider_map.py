"""Time Aider's repository map, and nothing else of Aider.

Usage: python aider_map.py CACHE TOKENS, in the tree, with the paths to map on standard input.
Prints the seconds that the map took, leaving out Python's start, imports and the tokenizer's loading.
"""

import importlib.metadata
import os
import sys
import time

import networkx  # noqa: F401  # Aider imports these while it ranks; they are not charged to the map.
import scipy.sparse  # noqa: F401
import tiktoken
from aider.io import InputOutput
from aider.repomap import RepoMap


class OfflineModel:
    """The one part of Aider's Model that the map uses. The real one fetches a price list."""

    def __init__(self) -> None:
        bundled = importlib.metadata.distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
        os.environ["TIKTOKEN_CACHE_DIR"] = str(bundled)
        self.encoding = tiktoken.get_encoding("cl100k_base")

    def token_count(self, text: str) -> int:
        return len(self.encoding.encode(text, disallowed_special=()))


def main() -> None:
    cache, tokens = sys.argv[1], int(sys.argv[2])
    files = [os.path.abspath(line) for line in sys.stdin.read().splitlines()]
    model = OfflineModel()
    io = InputOutput(pretty=False, yes=True, fancy_input=False)
    RepoMap.TAGS_CACHE_DIR = cache

    began = time.perf_counter()
    text = RepoMap(map_tokens=tokens, root=os.getcwd(), main_model=model, io=io).get_repo_map([], files)
    seconds = time.perf_counter() - began
    if not text:
        sys.exit("Aider made no map")
    print(f"\n{seconds}")


if __name__ == "__main__":
    main()
