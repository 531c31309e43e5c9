"""How `evaluate` shows its results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from annotator.cli.output import agreement, print_table, say

if TYPE_CHECKING:
    from annotator.study.evaluation.scoring import Score
    from annotator.study.explore.highlighting import Highlight


def print_scores(scores: Sequence[Score]) -> None:
    rows = [[s.aspect, s.model, agreement(s.checks), agreement(s.cross_validated)] for s in scores]
    print_table(["aspect", "model", "agrees with checks", "with other judgments, cross-validated"], rows)
    if not (labels := list(scores[0].auc)):
        return
    say(f"\nNear neighbours among {scores[0].documents:,} unseen documents, by each aspect's own labels")
    rows = [[s.aspect, s.model, f"{s.map:.3f}", f"{s.precision_at_10:.3f}"] for s in scores if s.map]
    print_table(["aspect", "model", "MAP", "precision at 10"], rows)
    say("\nRetrieval AUC on the same, by the labels of each aspect")
    rows = [[s.aspect, s.model, *(f"{s.auc[name]:.3f}" for name in labels)] for s in scores]
    print_table(["aspect", "model", *labels], rows)
    if decorrelated := [score for score in scores if score.decorrelated]:
        say("\nWhere two aspects' labels differ: AUC by the column's, with the row's / the column's vectors")
        rows = [
            [s.aspect, s.model, *(_pair(s.decorrelated.get(name)) for name in labels)] for s in decorrelated
        ]
        print_table(["aspect", "model", *labels], rows)


def print_top_words(words: Mapping[str, Sequence[str]]) -> None:
    say("")
    print_table(
        ["aspect", "top gated words"], [[name, ", ".join(top) or None] for name, top in words.items()]
    )


def print_highlights(highlights: Sequence[Highlight]) -> None:
    for highlight in highlights:
        marked = "".join(f"[{text}]" if is_high else text for text, is_high in highlight.pieces)
        say(f"\n{highlight.document}, {highlight.aspect}: {' '.join(marked.split())}")


def _pair(aucs: tuple[float, float] | None) -> str | None:
    return f"{aucs[0]:.2f} / {aucs[1]:.2f}" if aucs else None
