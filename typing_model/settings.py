"""What a user may set for training, and what each model does when nothing is set."""

from dataclasses import dataclass, field, replace

from schemas.errors import UfetError

GROUPS = ("crowd", "head_word", "linking", "teacher", "written", "knowledge")
DEFAULT_MODEL = "compact"
TEMPLATES = ("taxonomic", "contextual", "substitution")


@dataclass(frozen=True)
class Defaults:
    """One model's defaults. Counts of rows are limits."""

    implementation: str
    options: tuple[str, ...]  # the settings that only some models take
    learning_rate: float
    batch_size: int  # rows a step from a group of weight 1
    weights: dict[str, float]
    cpu_rows: int  # from the leading group in the main stage
    crowd_epochs: float | None  # None: the largest group leads, as in Choi et al.
    backbone: str | None = None
    crowd_epochs_after_teacher: float | None = None
    rate_after_teacher: float = 1.0  # at the full learning rate, a few crowd rows undo what it taught
    cpu_teacher_rows: int = 0  # pretraining; 0 for a model that has none by default
    cpu_rule_rows: int = 0  # pretraining when there are no teacher rows
    teacher_passes: float = 3  # over teacher and written rows, within that limit
    reads_once: bool = False  # a sentence, for all its mentions
    gpu_batch_size: int | None = None  # whatever the amount of data, and at the same learning rate
    gpu_widening: int = 1  # or else: up to so many times the batch on each GPU, where the data allows
    gpu_rows: int = 20_000_000  # from the leading group of a stage
    rule_loss_weight: float = 1.0  # beside crowd rows


_RECURRENT = {
    "options": ("vectors",),
    "learning_rate": 2e-3,
    "batch_size": 64,
    "gpu_batch_size": 1000,
    "weights": {"crowd": 1, "head_word": 1, "linking": 1, "knowledge": 1},
    "cpu_rows": 128_000,
    "crowd_epochs": None,
}

_SENTENCE_ENCODER = Defaults(
    "typing_model.models.bracketed:Bracketed",
    options=("backbone", "context_layers"),
    backbone="sentence-transformers/all-MiniLM-L6-v2",
    learning_rate=2e-4,
    batch_size=16,
    weights={"crowd": 1, "teacher": 0.25},
    cpu_rows=40_000,
    crowd_epochs=6,
    crowd_epochs_after_teacher=2,
    rate_after_teacher=0.25,
    cpu_teacher_rows=150_000,
    cpu_rule_rows=8_000,
    gpu_widening=16,
)

MODELS = {
    "compact": replace(
        _SENTENCE_ENCODER,
        implementation="typing_model.models.compact:Compact",
        options=("backbone",),
        batch_size=32,
        cpu_teacher_rows=240_000,
        reads_once=True,
    ),
    "bracketed": _SENTENCE_ENCODER,
    "adapter": Defaults(
        "typing_model.models.adapter:Adapter",
        options=("backbone",),
        backbone="FacebookAI/roberta-base",
        learning_rate=6e-4,
        batch_size=16,
        weights={"crowd": 1, "written": 0.75},
        cpu_rows=8_000,
        crowd_epochs=3,
        crowd_epochs_after_teacher=2,
        rate_after_teacher=0.5,
        cpu_teacher_rows=200_000,
        teacher_passes=1,
        gpu_widening=8,
        reads_once=True,
    ),
    "tuned": Defaults(
        "typing_model.models.tuned:Tuned",
        options=(),
        learning_rate=2e-4,
        batch_size=8,
        weights={"crowd": 1},
        cpu_rows=8_000,
        crowd_epochs=3,
        reads_once=True,
    ),
    "base": Defaults(
        "typing_model.models.base:Base",
        options=("backbone",),
        backbone="FacebookAI/roberta-base",
        learning_rate=5e-5,
        batch_size=16,
        weights={"crowd": 1, "head_word": 1 / 16, "linking": 1 / 16, "knowledge": 1 / 16},
        cpu_rows=8_000,
        crowd_epochs=3,
        rule_loss_weight=0.25,
        gpu_widening=8,
        gpu_rows=5_000_000,
    ),
    "bilstm": Defaults("typing_model.models.recurrent:BiLstm", **_RECURRENT),  # type: ignore[arg-type]
    "attentive": Defaults("typing_model.models.recurrent:Attentive", **_RECURRENT),  # type: ignore[arg-type]
    "lite": Defaults(
        "typing_model.models.lite:Lite",
        options=("backbone", "shortlist", "candidates", "template", "margin", "dependency_weight", "blend"),
        backbone="cross-encoder/nli-MiniLM2-L6-H768",
        learning_rate=8e-5,
        gpu_widening=4,
        gpu_rows=1_000_000,
        batch_size=8,
        weights={"crowd": 1},
        cpu_rows=8_000,
        crowd_epochs=3,
    ),
}


@dataclass(frozen=True)
class Settings:
    """The options of `train` that decide its result. None leaves the choice to the model."""

    model: str = ""  # empty until `train` has chosen
    epochs: float | None = None
    max_steps: int | None = None
    pretrain_rows: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    weights: dict[str, float] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    seed: int = 0
    init: str | None = None
    backbone: str | None = None
    context_layers: int | None = None
    vectors: str | None = None
    shortlist: str | None = None
    candidates: int | None = None
    template: str | None = None
    margin: float | None = None
    dependency_weight: float | None = None
    blend: float | None = None

    @property
    def defaults(self) -> Defaults:
        return MODELS[self.model or DEFAULT_MODEL]

    @property
    def backbone_name(self) -> str:
        return self.backbone or self.defaults.backbone or ""

    def input_models(self) -> list[str]:
        return [name for name in (self.init, self.shortlist) if name]

    def check(self) -> None:
        if self.epochs is not None and self.max_steps is not None:
            raise UfetError("Give --epochs or --max-steps, not both.")
        takers = {option: name for name, defaults in reversed(MODELS.items()) for option in defaults.options}
        for option in sorted(takers.keys() - set(self.defaults.options)):
            if getattr(self, option) is not None:
                flag = option.replace("_", "-")
                raise UfetError(f"--{flag} does not apply to --model {self.model}, but to {takers[option]}")
