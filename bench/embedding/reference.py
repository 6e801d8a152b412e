"""Say what Python's model2vec makes of some texts, and build the small models that the tests use.

    python reference.py encode MODEL < texts.json    token ids and vectors, as JSON
    python reference.py distil MODEL [SOURCE]        make a model from all-MiniLM-L6-v2, or another
    python reference.py fixtures MODEL FOLDER        cut the tests' models from that one

distil needs `pip install 'model2vec[distill]'`, and the others only model2vec.
"""

import json
import sys
from pathlib import Path
from string import ascii_lowercase, digits, punctuation

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer

WORDS = """car automobile vehicle engine wheel drive start money cash payment pay bank price cost send mail letter
message request the a of to package return cafe naive street ##s ##ing ##ed ##er 中 文 ω"""

TEXTS = [
    "",
    "The car's engines started",
    "func parseHTTPRequest(a_b int) { return 0x1F }",
    "Café NAÏVE Straße İstanbul ΩΣ",
    "中文 and 日本語, 한국어",
    "tab\tnul\x00 zero\u200bwidth \ufffd no\u00a0break\u2028line \x1b[31m",
    "a [PAD] b[UNK]c [pad]",
    "«quotes» — dash… € 5 ± 🙂",
    "x" * 101 + " car",
    "ж car " * 400,
    "the automobile " * 400 + "money",
]


def encode(model: StaticModel, texts: list[str]) -> list[dict[str, object]]:
    vectors = model.encode(texts, normalize=True).astype(np.float64).round(5).tolist()
    return [{"text": t, "ids": i, "vector": v} for t, i, v in zip(texts, model.tokenize(texts), vectors, strict=True)]


def fixtures(source: StaticModel, folder: Path) -> None:
    spec = json.loads(source.tokenizer.to_str())
    letters = [*ascii_lowercase, *digits]
    tokens = list(dict.fromkeys(["[PAD]", "[UNK]", *letters, *("##" + c for c in letters), *punctuation, *WORDS.split()]))
    rows = source.embedding[[spec["model"]["vocab"][token] for token in tokens], :64]
    # In so small a vocabulary most words are spelt out, and their letters must not drown the rest.
    weights = np.array([1 if token in WORDS.split() and len(token) > 2 else 0.02 for token in tokens], dtype=np.float32)
    spec["model"]["vocab"] = {token: i for i, token in enumerate(tokens)}
    tokenizer = Tokenizer.from_str(json.dumps(spec))
    bytes_backwards = np.round(rows / np.abs(rows).max() * 127).astype(np.int8)[::-1]
    models = {
        "half": StaticModel((rows * weights[:, None]).astype(np.float16), tokenizer),
        "quantised": StaticModel(bytes_backwards, tokenizer, weights=weights, token_mapping=np.arange(len(tokens))[::-1]),
    }
    for name, model in models.items():
        model.save_pretrained(folder / name)
        for unread in ("README.md", "modules.json"):
            (folder / name / unread).unlink(missing_ok=True)
        (folder / name / "expected.json").write_text(json.dumps(encode(model, TEXTS)) + "\n")


def main() -> None:
    match sys.argv[1:]:
        case ["encode", model]:
            json.dump(encode(StaticModel.from_pretrained(model), json.load(sys.stdin) + TEXTS), sys.stdout)
        case ["distil", model, *source] if len(source) < 2:
            from model2vec.distill import distill

            distill(source[0] if source else "sentence-transformers/all-MiniLM-L6-v2", pca_dims=256).save_pretrained(model)
        case ["fixtures", model, folder]:
            fixtures(StaticModel.from_pretrained(model), Path(folder))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
