import json

import pytest
from sqlalchemy import select

from annotator.corpus import read_corpus
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Document
from annotator.study.exchange.judgment_export import export_judgments
from annotator.study.exchange.judgment_import import import_judgments
from annotator.study.exchange.question_files import questions_for_file
from annotator.study.records import documents
from annotator.study.records.judgments import current
from annotator.study.records.recording import Reply, record
from annotator.study.records.studies import NewAspect, create_study
from benchmarks.rig import planted
from trainer.errors import InputError

HEADER = "aspect,anchor,left,right,answer,annotator\n"


def standing(workspace):
    with workspace.read() as session:
        return session.scalars(current(Judgment.answer).order_by(Judgment.id)).all()


def imported(workspace, study, tmp_path, text, name="judgments.csv"):
    (tmp_path / name).write_text(text)
    return import_judgments(workspace, study, tmp_path / name)


def test_edits_and_deletions_add_rows_and_repeats_do_not(workspace, study):
    questions_for_file(workspace, study, study.aspects[0], 1)

    def say(answer, source="label-studio"):
        with workspace.write(study) as session:
            return record(session, [Reply(session.scalars(select(Question)).one(), "ann", answer)], source)

    assert [say("left"), say("left"), say("tie", "file"), say("left")] == [1, 0, 1, 0]
    assert standing(workspace) == ["tie"]
    assert [say(None), say(None)] == [1, 0]
    assert standing(workspace) == []
    with workspace.read() as session:
        assert session.scalars(select(Judgment.answer).order_by(Judgment.id)).all() == ["left", "tie", None]


def test_a_second_import_adds_nothing_even_where_a_question_was_asked_twice(workspace, study, tmp_path):
    text = (
        HEADER
        + "colour,d1,d2,d3,Left,ann\ncolour,d1,d2,d3,right,ann\n"
        + "COLOUR,d1,d2,d3, tie ,bob\nanimal,d1,d2,d3,,bob\n"
    )
    first, second = (imported(workspace, study, tmp_path, text) for _ in range(2))
    assert (first.added, first.unanswered, second.added, second.already_known) == (3, 1, 0, 3)
    assert standing(workspace) == ["left", "right", "tie"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("colour,d1,d2,d3,maybe,ann", "'maybe' is not one of"),
        ("colour,d1,d2,nope,left,ann", "no document with the id 'nope'"),
        ("size,d1,d2,d3,left,ann", "no aspect 'size'"),
        ("colour,d1,d1,d3,left,ann", "three different documents"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(workspace, study, tmp_path, row, cause):
    with pytest.raises(InputError, match=f"Row 3: .*{cause}"):
        imported(workspace, study, tmp_path, f"{HEADER}colour,d4,d5,d6,left,ann\n{row}\n")
    assert standing(workspace) == []


def test_an_answer_to_a_question_of_another_study_is_refused(workspace, study, corpus_file, tmp_path):
    other, _ = create_study(workspace, "other", read_corpus(corpus_file), [NewAspect("colour", "colour")])
    row = {"question": questions_for_file(workspace, other, other.aspects[0], 1)[0].id, "answer": "left"}
    with pytest.raises(InputError, match="no question"):
        imported(workspace, study, tmp_path, json.dumps(row), "answers.jsonl")


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_exported_judgments_add_nothing_here_and_everything_elsewhere(
    workspace, study, corpus_file, tmp_path, suffix
):
    planted.answer_questions(workspace, study, 10, annotator="=cmd()")
    assert export_judgments(workspace, study, path := tmp_path / f"out.{suffix}") == 20
    other, _ = create_study(
        workspace, "other", read_corpus(corpus_file), [NewAspect(*a) for a in planted.ASPECTS.items()]
    )
    assert [import_judgments(workspace, into, path).added for into in (study, other, other)] == [0, 20, 0]


def test_added_documents_are_checked_against_the_study(workspace, study, tmp_path):
    def add(text):
        (tmp_path / "more.csv").write_text(text)
        return documents.add_documents(workspace, study, read_corpus(tmp_path / "more.csv", ["text"]))

    addition = add(f"id,text\nx,{planted.rows()[0]['text']}\ny,Something new.\n")
    assert (addition.added, [entry.reason for entry in addition.skipped]) == (
        1,
        ["already in the study as d0"],
    )
    with pytest.raises(InputError, match="Row 3 has the id 'd1'"):
        add("id,text\nz,Fine.\nd1,Another text.\n")
    assert [add(f"text\nNumbered {word}.\n").added for word in ("once", "twice")] == [1, 1]
    with workspace.read() as session:
        assert session.scalars(select(Document.key).order_by(Document.id)).all()[150:] == ["y", "1", "2"]


def test_a_full_pool_makes_room_for_a_fair_share_of_new_documents(
    workspace, corpus_file, tmp_path, monkeypatch
):
    monkeypatch.setattr(documents, "POOL_SIZE", 100)
    study, _ = create_study(workspace, "s", read_corpus(corpus_file), [NewAspect("a", "b")])
    documents.add_documents(
        workspace, study, read_corpus(planted.write_corpus(tmp_path / "new.csv", seed=9, prefix="n"))
    )
    with workspace.read() as session:
        pool = session.scalars(select(Document.key).where(Document.role != "rest")).all()
    assert (len(pool), sum(key.startswith("n") for key in pool)) == (100, 50)


@pytest.mark.parametrize(
    ("words", "aspects", "screen"),
    [(20, 2, "triplet"), (150, 1, "same-anchor"), (150, 2, "all-aspects"), (150, 7, "same-anchor")],
)
def test_long_texts_get_a_screen_that_saves_reading(workspace, tmp_path, words, aspects, screen):
    (tmp_path / "a.csv").write_text("text\n" + "".join(f"{'word ' * words}{n}\n" for n in range(5)))
    described = [NewAspect(f"a{n}", "something") for n in range(aspects)]
    study, _ = create_study(workspace, "long", read_corpus(tmp_path / "a.csv"), described)
    assert (study.screen, study.highlight) == (screen, words > 100)


def test_a_few_very_long_texts_do_not_make_a_study_one_of_long_texts(workspace, tmp_path):
    texts = [f"text {row} " + "word " * (5000 if row < 2 else 5) for row in range(20)]
    (tmp_path / "skewed.csv").write_text("\n".join(["text", *texts]))
    study, _ = create_study(workspace, "skewed", read_corpus(tmp_path / "skewed.csv"), [NewAspect("a", "b")])
    with workspace.read() as session:
        assert not documents.has_long_texts(session, study)
    assert (study.screen, study.highlight) == ("triplet", False)
