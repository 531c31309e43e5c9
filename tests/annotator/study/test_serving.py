from sqlalchemy import select

from annotator.store.ledger import Question
from annotator.study.annotators import annotator_named
from annotator.study.serving import next_question, restock, submit_answer


def test_a_fast_client_gets_chosen_questions_through_a_slow_turn(workspace, trained):
    aspect = trained.aspects[0]
    with workspace.write() as session:
        annotator = annotator_named(session, "program")

    def answer(count):
        for _ in range(count):
            posed = next_question(workspace, trained, aspect, annotator)
            submit_answer(workspace, trained, posed.id, annotator, "tie", None)
            yield posed.id

    list(answer(40))
    restock(workspace, trained, aspect, learned=False)
    purposes = select(Question.purpose).where(Question.key.in_(list(answer(40))))
    with workspace.read() as session:
        found = session.scalars(purposes).all()
    assert "chosen" in found
    assert "random" not in found
