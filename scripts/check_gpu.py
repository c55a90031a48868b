"""Check every head on a GPU against the CPU, then race Hugging Face's Trainer there. Needs no network.

    python scripts/check_gpu.py
    python scripts/check_gpu.py --skip-checks --peers tuned --workloads minilm:tweets

The encoders have the named models' sizes and random weights. The texts are random words, drawn by Zipf's law, with
the lengths of tweets (about 30 tokens, 32 a step) or of documents (64 to 512 tokens, 16 a step).
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from benchmark_training import Course, run_polyhead, run_trainer
from turns import Contestant, race, report

from polyhead.config.compose import compose
from polyhead.config.schema import TrainConfig

ENCODERS = {
    "minilm": ("bert", {"vocab_size": 30522, "hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6}),
    "roberta": ("roberta", {"vocab_size": 50265, "max_position_embeddings": 514, "type_vocab_size": 1}),
}
BATCH_SIZES = {"tweets": 32, "documents": 16}
WORKLOADS = [f"{encoder}:{texts}" for encoder, texts in product(ENCODERS, BATCH_SIZES)]
PEERS = ["default", "tuned", "tuned+compile", "tuned+graphs"]
SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", "a"]
ROWS = 6400
COURSE = Course(steps=400, turn=50, lead_in=200)


def write_encoder(name: str, folder: Path) -> int:
    """Gives the number of words."""
    from transformers import AutoConfig, AutoModel, BertTokenizer

    family, sizes = ENCODERS[name]
    words = SPECIAL + [f"w{number}" for number in range(sizes["vocab_size"] - len(SPECIAL))]
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    AutoModel.from_config(AutoConfig.for_model(family, pad_token_id=1, **sizes)).save_pretrained(folder)
    return len(words) - len(SPECIAL)


def write_texts(kind: str, words: int, path: Path) -> None:
    rng = np.random.default_rng(0)
    lengths = rng.normal(28, 8, ROWS).clip(4, 70) if kind == "tweets" else rng.uniform(62, 510, ROWS)
    with path.open("w") as file:
        for index, length in enumerate(lengths.astype(int)):
            ranks = (words ** rng.random(length)).astype(int) - 1
            print(json.dumps({"text": " ".join(f"w{rank}" for rank in ranks), "label": "abc"[index % 3]}), file=file)


def contestants(encoder: Path, words: int, kind: str, peers: list[str]) -> Iterator[tuple[str, Contestant]]:
    write_texts(kind, words, data := encoder / f"{kind}.jsonl")
    settings = ["task=classification", f"data.train={data}", "data.dev_share=0"]
    settings += [f"encoder.name={encoder}", "encoder.window=512", "encoder.check_language=false"]
    settings += [f"trainer.batch_size={BATCH_SIZES[kind]}", "trainer.epochs=10", "trainer.device=cuda"]
    for name, graphs in {"polyhead": True, "polyhead, without graphs": False}.items():
        config = compose(TrainConfig, [*settings, f"trainer.cuda_graphs={graphs}"])
        yield name, partial(run_polyhead, config, COURSE)
    for peer in peers:
        yield f"Trainer, {peer}", partial(run_trainer, peer, config, COURSE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--skip-checks", action="store_true")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    options = parser.parse_args()

    import torch

    if not torch.cuda.is_available():
        sys.exit("torch finds no GPU.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}", flush=True)
    if not options.skip_checks:
        subprocess.run(
            [sys.executable, "-m", "pytest", "-q", Path(__file__).parents[1] / "tests/test_gpu.py"], check=True
        )
    with tempfile.TemporaryDirectory() as scratch:
        words = {name: write_encoder(name, Path(scratch, name)) for name in ENCODERS}
        for kind in BATCH_SIZES:  # all at once would not fit the GPU
            encoders = [name for name in ENCODERS if f"{name}:{kind}" in options.workloads]
            entered = {
                (encoder, name): contestant
                for encoder in encoders
                for name, contestant in contestants(Path(scratch, encoder), words[encoder], kind, options.peers)
            }
            results = race(entered, together=True)  # so that the peers compile side by side
            for encoder in encoders:
                print(f"\n{encoder}:{kind}")
                report({name: result for (own, name), result in results.items() if own == encoder}, skip=0)


if __name__ == "__main__":
    main()
