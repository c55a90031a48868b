"""Training speed, memory and dev score of Polyhead and of Hugging Face's Trainer.

    python scripts/benchmark_training.py encoder=roberta --steps 50 --warm-up 10   # speed and memory
    python scripts/benchmark_training.py seed=1 --peers tuned                      # whole runs, with dev scores
    python scripts/benchmark_training.py experiment=laptop14 encoder=minilm --steps 100 --warm-up 50   # another head

All get the same encoder, token ids, examples per step, rate, schedule, decay and clipping. The Trainer has
transformers' own head for tokens or sequences, which does less work than the LSTM, the alignment or the pair scorer.
"""

import argparse
import math
import multiprocessing
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from turns import Turns, race, report

from polyhead.arrays import Example
from polyhead.config.compose import compose
from polyhead.config.schema import TrainConfig
from polyhead.training.splits import Splits

TUNED = {
    "bf16": True,
    "train_sampling_strategy": "group_by_length",
    "optim": "adamw_torch_fused",
    "logging_nan_inf_filter": False,  # which would wait for a GPU at each step
}
COMPILED = TUNED | {"torch_compile": True}


class Peer(NamedTuple):
    arguments: dict[str, Any]
    attention: str | None = None
    malloc: bool = False
    """Whether it gets Polyhead's allocator setting."""
    pad_to: int | None = None


PEERS = {
    "default": Peer({}),
    "tuned": Peer(TUNED, "sdpa"),
    "tuned+eager+malloc": Peer(TUNED, "eager", True),
    "tuned+compile+malloc": Peer(COMPILED, "eager", True),
    "tuned+compile": Peer(COMPILED, "sdpa", pad_to=8),
    "tuned+graphs": Peer(COMPILED | {"torch_compile_mode": "reduce-overhead"}, "sdpa", pad_to=16),
}


class Course(NamedTuple):
    steps: int | None
    """In all. Without it, the whole recipe runs and is scored."""
    turn: int = 5
    lead_in: int = 0
    """Steps that all contestants take at once, before the turns."""

    def mark(self, step: int, batch_size: int, turns: Turns) -> None:
        """Call before the first step, and after each."""
        import torch

        if step >= self.lead_in and step % self.turn == 0:
            if torch.cuda.is_initialized():
                torch.cuda.synchronize()
            turns.start() if step == self.lead_in else turns.done(self.turn * batch_size)


def stock_row(example: Example) -> dict[str, Any]:
    """The example's windows as one sequence, and its gold, as transformers' heads take them."""
    first, *others = (window.ids for window in example.windows)
    ids, extras = np.concatenate([first, *(window[1:] for window in others)]), example.extras
    if not extras.keys() & {"labels", "kinds"}:
        return {"input_ids": ids.tolist(), "labels": extras.get("label", extras.get("share")).item()}
    labels = np.full(example.size, -100)
    # Each word's kind of mention; or O, and then B and I for each label.
    labels[example.reads] = extras["kinds"] if "kinds" in extras else extras["tags"] + 2 * extras["labels"].clip(0)
    return {"input_ids": ids.tolist(), "labels": labels[: len(ids)].tolist()}


def in_windows(collate: Callable[..., Any], window: int, rows: list[dict[str, Any]]) -> Any:
    """A tagged document is cut evenly into as many rows as it needs."""
    cut = []
    for row in rows:
        size = math.ceil(len(row["labels"]) / math.ceil(len(row["labels"]) / window))
        cut += [{key: row[key][start : start + size] for key in row} for start in range(0, len(row["labels"]), size)]
    return collate(cut)


def run_polyhead(config: TrainConfig, course: Course, turns: Turns) -> float | None:
    from polyhead.evaluation.scoring import Scorer
    from polyhead.training.prepare import prepare

    splits = Splits.read(config)
    loop, _, predictor = prepare(config, [splits])
    course.mark(0, loop.batch_size, turns)
    for step in islice(loop.steps(), course.steps):
        course.mark(step.number, loop.batch_size, turns)
    if course.steps:
        return None
    dev = list(splits.parts["dev"])
    return Scorer(splits.codec)(dev, predictor.predict(dev))[config.task.metric]


def run_trainer(peer: str, config: TrainConfig, course: Course, turns: Turns) -> float | None:
    import torch
    import transformers

    from polyhead.evaluation.scoring import Scorer
    from polyhead.modeling.hardware import choose_device, choose_dtype, keep_freed_memory
    from polyhead.text.tokenizer import Tokenizer
    from polyhead.training.defaults import fill_defaults

    arguments, attention, malloc, pad_to = PEERS[peer]
    device = choose_device(config.trainer.device)
    if arguments.get("bf16"):
        arguments = arguments | {"bf16": choose_dtype(config.trainer.precision, device) == torch.bfloat16}
    if arguments and device.type == "cuda":
        multiprocessing.set_start_method("fork", force=True)
        arguments = arguments | {"dataloader_num_workers": 1, "dataloader_persistent_workers": True}
    if malloc:
        keep_freed_memory()
    splits, recipe = Splits.read(config), config.trainer
    transformers.set_seed(config.seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(config.encoder.name)
    reader = Tokenizer(tokenizer.backend_tokenizer, config.encoder.window, 0, tokenizer.cls_token_id, None)
    examples = [example for example in splits.examples(reader, None) if example.windows]
    train = list(map(stock_row, examples))
    labels = len(getattr(splits.codec, "labels", [])) or 1
    if isinstance(train[0]["labels"], list):
        architecture, labels = transformers.AutoModelForTokenClassification, 1 + 2 * labels
        collator = transformers.DataCollatorForTokenClassification(tokenizer, pad_to_multiple_of=pad_to)
        collator = partial(in_windows, collator, config.encoder.window)
    else:
        architecture = transformers.AutoModelForSequenceClassification
        collator = transformers.DataCollatorWithPadding(tokenizer, pad_to_multiple_of=pad_to)
    model = architecture.from_pretrained(config.encoder.name, num_labels=labels, attn_implementation=attention)
    fill_defaults(recipe, np.array([example.size for example in examples]), model.config)

    class TakeTurns(transformers.TrainerCallback):
        def on_train_begin(self, *_: Any, **__: Any) -> None:
            course.mark(0, recipe.batch_size, turns)

        def on_step_end(self, _: Any, state: Any, control: Any, **__: Any) -> None:
            course.mark(state.global_step, recipe.batch_size, turns)
            control.should_training_stop |= state.global_step == course.steps

    with tempfile.TemporaryDirectory() as scratch:
        settings = transformers.TrainingArguments(
            scratch,
            per_device_train_batch_size=recipe.batch_size,
            num_train_epochs=recipe.epochs,
            learning_rate=recipe.lr,
            warmup_steps=recipe.warmup,
            weight_decay=recipe.weight_decay,
            max_grad_norm=recipe.clip,
            seed=config.seed,
            use_cpu=device.type == "cpu",
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **arguments,
        )
        trainer = transformers.Trainer(model, settings, collator, train, callbacks=[TakeTurns()])
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
        if course.steps:
            return None
        dev = list(splits.parts["dev"])
        output = trainer.predict([stock_row(example) for example in splits.codec.encode(dev, reader, gold=True)])
    return Scorer(splits.codec).metrics.scores(dev, splits.codec.classes.choose(output.predictions))[config.task.metric]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("settings", nargs="*", help="overrides; the default experiment is semeval2013")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS)[:4])
    # The Trainer sorts 50 steps' examples at a time, so only a multiple of 50 gives it a fair mix of lengths.
    parser.add_argument("--steps", type=int, help="timed steps, a multiple of 50 (default: a whole semeval2013 run)")
    parser.add_argument("--warm-up", type=int, default=0, help="untimed steps before them, a multiple of 5")
    options = parser.parse_args()
    other = any(setting.startswith("experiment=") for setting in options.settings)
    if other and not options.steps:
        parser.error("another experiment needs --steps")
    base = ["trainer.epochs=100"] if other else ["experiment=semeval2013", "task.class_weights=null"]
    config = compose(TrainConfig, [*base, *options.settings])
    total = options.steps and options.warm_up + options.steps
    contestants = {"polyhead": partial(run_polyhead, config, Course(total))}
    for peer in options.peers:
        # The default Trainer does not sort, and is slow enough for a few turns to measure it.
        steps = options.warm_up + 15 if total and peer == "default" else total
        contestants[f"Trainer, {peer}"] = partial(run_trainer, peer, config, Course(steps))
    print(f"{config.encoder.name}, seed {config.seed}")
    report(race(contestants), options.warm_up // Course(total).turn)


if __name__ == "__main__":
    main()
