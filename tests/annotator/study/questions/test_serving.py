from sqlalchemy import select

from annotator.store.ledger import Question
from annotator.study.questions.serving import next_question, refill_api_queue, submit_answer
from annotator.study.records.annotators import annotator_named


def test_a_fast_client_gets_chosen_questions_through_a_slow_turn(workspace, trained):
    aspect = trained.aspects[0]
    with workspace.write() as session:
        annotator = annotator_named(session, "program")

    def answer(count):
        for _ in range(count):
            served = next_question(workspace, trained, aspect, annotator)
            submit_answer(workspace, trained, served.id, annotator, "tie", None)
            yield served.id

    list(answer(40))
    refill_api_queue(workspace, trained, aspect, learned=False)
    purposes = select(Question.purpose).where(Question.key.in_(list(answer(40))))
    with workspace.read() as session:
        found = session.scalars(purposes).all()
    assert "chosen" in found
    assert "random" not in found
