"""The commands that need neither Beam nor spaCy. Heavy libraries are imported only when one runs."""

from typing_model.commands import evaluate, predict, train
from typing_model.commands.common import Commands

main = Commands(
    commands=[train.train, evaluate.evaluate, evaluate.score, predict.predict],
    help="Train, evaluate and run typing models.",
)
