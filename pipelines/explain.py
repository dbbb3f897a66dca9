"""`ufet explain`: the rules at work on one sentence, or what a build made of it."""

from collections.abc import Sequence
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table

from extractors.mining import MAX_SENTENCE_CHARACTERS
from extractors.readers.prose import tidy
from extractors.records import Article
from extractors.rules import DOUBTS
from extractors.rules.definitions import define
from extractors.rules.mentions import find_mentions
from extractors.tree import Parser
from schemas.errors import UfetError

_REASONS = DOUBTS | {
    "long_sentence": f"the sentence runs past {MAX_SENTENCE_CHARACTERS:,} characters",
    "not_in_vocabulary": "the vocabulary has none of these types",
}


class Finding(NamedTuple):
    rule: str
    phrase: str
    types: Sequence[str]
    verdict: str


def explain_text(text: str, parser: Parser, vocabulary: set[str] | None = None) -> list[Finding]:
    (trees,) = parser.parse([tidy(text)])
    if not trees:
        raise UfetError("The sentence is empty.")

    def finding(rule: str, phrase: str, types: Sequence[str], doubt: str | None) -> Finding:
        known = [name for name in types if vocabulary is None or name in vocabulary]
        if types and not known and not doubt:
            doubt = "not_in_vocabulary"
        if doubt:
            return Finding(rule, phrase, types, f"dropped, {doubt}: {_REASONS[doubt]}")
        return Finding(rule, phrase, known, "taken" if types else "kept for `ufet teach`; no rule types it")

    findings = [
        finding(
            "head word" if m.kind == "nominal" else m.kind,
            tree.text[m.start : m.end],
            m.candidates,
            "long_sentence" if len(tree.text) > MAX_SENTENCE_CHARACTERS else m.doubt,
        )
        for tree in trees
        for m in sorted(find_mentions(tree))
    ]
    (definition,) = define([Article("", "", 0, trees[0].text, None)], parser)
    return [*findings, finding("definition", "(as an article's first sentence)", *definition)]


def explain_in_build(text: str, folder: str) -> dict[str, list[Finding]]:
    """For each place where the build mined the sentence, what became of its mentions there."""
    from pipelines.build import why

    findings: dict[str, list[Finding]] = {}
    for fate in why.why_no_row(folder, tidy(text)):
        if fate.reason == "row":
            types = [name for row in fate.rows if row["scores"] is None for name in row["types"]]
            verdict = "; ".join(f"{row['source']} row {row['id']} in {row['split']}" for row in fate.rows)
        else:
            types, verdict = fate.nouns, f"no row, {fate.reason}: {why.REASONS.get(fate.reason, '')}"
        origin = ", ".join(filter(None, [fate.path, fate.place]))
        finding = Finding(fate.kind, fate.mention, list(dict.fromkeys(types)), verdict.rstrip(": "))
        findings.setdefault(f"{origin}: {fate.sentence}".removeprefix(": "), []).append(finding)
    return findings


def print_findings(findings: list[Finding], title: str = "") -> None:
    table = Table("rule", "mention", "types", "verdict", box=box.SIMPLE_HEAD)
    for column in table.columns:
        column.overflow = "fold"
    for finding in findings:
        table.add_row(finding.rule, finding.phrase, ", ".join(finding.types), finding.verdict)
    console = Console(markup=False, highlight=False, emoji=False)
    if title:
        console.print(title, style="bold", soft_wrap=True)
    console.print(table)
