from sqlalchemy import select

from annotator.corpus import read_corpus, write_rows
from annotator.store.enums import DocumentRole
from annotator.store.studies import Document
from annotator.study.exchange.deriving import derive_from_summaries
from annotator.study.records.documents import remove_document
from annotator.study.records.studies import NewAspect, create_study


def test_a_documents_summaries_go_with_it_unless_another_has_the_same(workspace, tmp_path):
    rows = [
        {"id": f"d{n}", "text": f"Trial {n}.", "who": f" patient {n} ", "what": f"drug {n // 2}"}
        for n in range(8)
    ]
    write_rows(tmp_path / "trials.csv", list(rows[0]), rows)
    corpus = read_corpus(tmp_path / "trials.csv", text_columns=["text"])
    study, _ = create_study(workspace, "trials", corpus, [NewAspect("who", "a"), NewAspect("what", "b")])
    derive_from_summaries(workspace, study, {"who": "who", "what": "what"}, 200)

    def summaries():
        with workspace.read() as session:
            return set(session.scalars(select(Document.text).filter_by(role=DocumentRole.SUMMARY)))

    before = summaries()
    remove_document(workspace, study, "d0")
    assert before - summaries() == {"patient 0"}
    remove_document(workspace, study, "d1")
    assert before - summaries() == {"patient 0", "patient 1", "drug 0"}
    with workspace.read() as session:
        assert set(session.scalars(select(Document.text).filter_by(role=DocumentRole.REMOVED))) == {""}
