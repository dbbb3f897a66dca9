"""A BERT or RoBERTa encoder that reads a sentence once, however many mentions it has.

Each mention adds a question of three tokens, placed where the mention stands: the mean of its own pieces,
"this", and a blank. A question attends to its sentence and to itself, and nothing else attends to it.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

QUESTION_TOKENS = 3
_ROLES = 4  # of a sentence's token for a mention: inside it, its last, before it, its first
_START_PULL = (2.0, 1.0, 1.0)  # of each question token toward its mention, before training
_SLOT_MULTIPLE = 4  # mentions a row: the products then have one kernel, and so one rounding
_PARTS = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention_output": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "widen": ("intermediate.dense",),
    "output": ("output.dense",),
    "output_norm": ("output.LayerNorm",),
}


class _Unset(nn.Linear):
    def reset_parameters(self) -> None:
        """Drawing random weights, only to replace them, would take a second."""


class _Places:
    """Moves states between one packed list, sentences first, and the padded rows that attention needs."""

    def __init__(self, present: Tensor, mentions: Tensor) -> None:
        self.present = present
        self.kept = present.flatten().nonzero()[:, 0]
        # Padding reads some real token's values: they are masked as keys and thrown away as queries.
        self.sources = present.flatten().cumsum(0) - 1
        rows, first, stop = mentions[:, :, None].unbind(1)
        places = torch.arange(present.shape[1], device=present.device)
        self.inside = (first <= places) & (places < stop)
        self.roles = torch.stack(
            [self.inside, places == stop - 1, places < first, places == first], 1
        ).float()
        self.padding = torch.where(present[rows], 0.0, -1e9)[:, None]
        in_row = rows == torch.arange(len(present), device=present.device)
        turns = (in_row.cumsum(0) - 1).gather(1, rows)[:, 0]
        last_turn: Any = turns.max().item()  # `int` would fix it in an exported graph
        self.slots = (last_turn // _SLOT_MULTIPLE + 1) * _SLOT_MULTIPLE
        self.slot_of = rows[:, 0] * self.slots + turns
        self.mention_in = self.slot_of.new_zeros(len(present) * self.slots).scatter(
            0, self.slot_of, torch.arange(rows.shape[0], device=present.device)
        )

    def times_own_row(self, by_mention: Tensor, by_row: Tensor) -> Tensor:
        """The product of each mention's matrix with its row's, for each head."""
        rows = by_row.shape[0]
        spread = by_mention.index_select(0, self.mention_in).unflatten(0, (rows, -1)).transpose(1, 2)
        product = (spread.flatten(2, 3) @ by_row).unflatten(2, (-1, QUESTION_TOKENS))
        return product.transpose(1, 2).flatten(0, 1).index_select(0, self.slot_of)


class Layer(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, wide, epsilon = config["hidden_size"], config["intermediate_size"], config["layer_norm_eps"]
        self.heads = config["num_attention_heads"]
        self.qkv = _Unset(width, 3 * width)
        self.attention_output = _Unset(width, width)
        self.attention_norm = nn.LayerNorm(width, epsilon)
        self.widen = _Unset(width, wide)
        self.output = _Unset(wide, width)
        self.output_norm = nn.LayerNorm(width, epsilon)
        # Added to a question's attention, by the role that each token has for its mention.
        pull = functional.pad(torch.tensor(_START_PULL)[:, None], (0, _ROLES - 1))
        self.pull = nn.Parameter(pull.repeat(self.heads, 1))

    def forward(self, states: Tensor, places: _Places, answers: int | None) -> Tensor:
        """Given `answers`, only the states of so many tokens at the end of each question."""
        words = places.kept.shape[0]
        qkv = self.qkv(states).unflatten(1, (3, self.heads, -1))
        with torch.autocast(states.device.type, enabled=False):
            sentences = qkv[:words].index_select(0, places.sources).unflatten(0, places.present.shape)
            query, key, value = sentences.float().permute(2, 0, 3, 1, 4)
            mixed = self._answer(qkv[words:].float(), key, value, places)
            if answers:
                mixed = mixed[:, -answers:].flatten(0, 1)
                states = states[words:].unflatten(0, (-1, QUESTION_TOKENS))[:, -answers:].flatten(0, 1)
            else:
                read = functional.scaled_dot_product_attention(
                    query, key, value, places.present[:, None, None]
                )
                read = read.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, places.kept)
                mixed = torch.cat([read, mixed.flatten(0, 1)])
        states = self.attention_norm(states + self.attention_output(mixed))
        return self.output_norm(states + self.output(functional.gelu(self.widen(states))))

    def _answer(self, qkv: Tensor, key: Tensor, value: Tensor, places: _Places) -> Tensor:
        query, own_key, own_value = qkv.unflatten(0, (-1, QUESTION_TOKENS)).permute(2, 0, 3, 1, 4)
        query = query * query.shape[-1] ** -0.5
        pulls = (self.pull @ places.roles).unflatten(1, (self.heads, -1)) + places.padding
        scores = torch.cat([query @ own_key.mT, places.times_own_row(query, key.mT) + pulls], -1)
        own, others = scores.softmax(-1).tensor_split([QUESTION_TOKENS], -1)
        return (own @ own_value + places.times_own_row(others, value)).transpose(1, 2).flatten(2)


class Reader(nn.Module):
    question: Tensor

    def __init__(self, config: dict[str, Any], question: list[int], answers: int) -> None:
        """`question` has the ids of "this" and of the blank. The pretrained weights are unset."""
        super().__init__()
        width, self.answers = config["hidden_size"], answers
        self.first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self.words = nn.Parameter(torch.empty(config["vocab_size"], width))
        self.positions = nn.Parameter(
            torch.empty(config["max_position_embeddings"] - self.first_position, width)
        )
        self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.layers = nn.ModuleList(Layer(config) for _ in range(config["num_hidden_layers"]))
        self.register_buffer("question", torch.tensor(question), persistent=False)

    def take_pretrained(self, tensors: dict[str, Tensor]) -> None:
        positions = tensors["embeddings.position_embeddings.weight"][self.first_position :]
        own = {
            "words": tensors["embeddings.word_embeddings.weight"],
            "positions": positions + tensors["embeddings.token_type_embeddings.weight"][0],
        }
        for kind in ("weight", "bias"):
            own[f"norm.{kind}"] = tensors[f"embeddings.LayerNorm.{kind}"]
            for depth in range(len(self.layers)):
                for part, names in _PARTS.items():
                    found = [tensors[f"encoder.layer.{depth}.{name}.{kind}"] for name in names]
                    own[f"layers.{depth}.{part}.{kind}"] = torch.cat(found) if found[1:] else found[0]
        self.load_state_dict(own, strict=False, assign=True)

    def forward(self, ids: Tensor, present: Tensor, mentions: Tensor) -> Tensor:
        """For each mention, the states of the last `answers` tokens of its question."""
        places = _Places(present, mentions)
        rows, first, stop = mentions.unbind(1)
        pieces = ids[rows][places.inside]
        means = functional.embedding_bag(pieces, self.words, (stop - first).cumsum(0) - (stop - first))
        questions = torch.cat([means[:, None], self.words[self.question].expand(means.shape[0], -1, -1)], 1)
        questions = questions + self.positions[torch.stack([stop - 1, first - 1, first], 1)]
        sentences = self.words[ids.flatten()[places.kept]] + self.positions[present.nonzero()[:, 1]]
        states = self.norm(torch.cat([sentences, questions.flatten(0, 1)]))
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, places, self.answers if depth == len(self.layers) else None)
        return states.unflatten(0, (-1, self.answers))
