"""What a user may set for training, and what each model does when nothing is set."""

from dataclasses import dataclass, field

GROUPS = ("crowd", "head_word", "linking", "teacher", "written")
TEMPLATES = ("taxonomic", "contextual", "substitution")


@dataclass(frozen=True)
class Defaults:
    """One model's defaults. Counts of rows are limits for a CPU; a GPU takes the whole data."""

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
    gpu_batch_size: int | None = None
    rule_loss_weight: float = 1.0  # beside crowd rows


_RECURRENT = {
    "options": ("vectors",),
    "learning_rate": 2e-3,
    "batch_size": 64,
    "gpu_batch_size": 1000,
    "weights": {"crowd": 1, "head_word": 1, "linking": 1},
    "cpu_rows": 128_000,
    "crowd_epochs": None,
}

MODELS = {
    "compact": Defaults(
        "typing_model.models.compact:Compact",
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
    ),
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
        reads_once=True,
    ),
    "base": Defaults(
        "typing_model.models.base:Base",
        options=("backbone",),
        backbone="FacebookAI/roberta-base",
        learning_rate=5e-5,
        batch_size=16,
        weights={"crowd": 1, "head_word": 1 / 16, "linking": 1 / 16},
        cpu_rows=8_000,
        crowd_epochs=3,
        rule_loss_weight=0.25,
    ),
    "bilstm": Defaults("typing_model.models.recurrent:BiLstm", **_RECURRENT),  # type: ignore[arg-type]
    "attentive": Defaults("typing_model.models.recurrent:Attentive", **_RECURRENT),  # type: ignore[arg-type]
    "lite": Defaults(
        "typing_model.models.lite:Lite",
        options=("backbone", "shortlist", "candidates", "template", "margin", "dependency_weight", "blend"),
        backbone="cross-encoder/nli-MiniLM2-L6-H768",
        learning_rate=8e-5,
        batch_size=8,
        weights={"crowd": 1},
        cpu_rows=8_000,
        crowd_epochs=3,
    ),
}


@dataclass(frozen=True)
class Settings:
    """The options of `train` that decide its result. None leaves the choice to the model."""

    model: str = "compact"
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
        return MODELS[self.model]

    @property
    def backbone_name(self) -> str:
        return self.backbone or self.defaults.backbone or ""

    def unused_options(self) -> list[str]:
        """The settings given that this model has no use for."""
        special = {option for defaults in MODELS.values() for option in defaults.options}
        return sorted(
            name for name in special - set(self.defaults.options) if getattr(self, name) is not None
        )
