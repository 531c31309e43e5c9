from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from annotator.labelstudio.tasks import question_data
from annotator.store.studies import Aspect, Document, Wording
from annotator.study.records.excerpts import excerpt_of
from trainer.selection.sentences import opening_sentences, pick_sentences

BODY = "One <b>. Two & more. Three is long enough. Four is longer than all the others are. Five."
SPANS = [(0, 9), (10, 18), (19, 30), (31, 52), (53, 92), (93, 98)]
TITLED = Document(title="<i>Title!", text=f"<i>Title!\n{BODY}")


def aspect(name):
    return Aspect(name=name, wordings=[Wording(description="<u>", guidelines="")])


def test_a_card_shows_the_title_and_each_aspects_sentence_as_text_with_the_rest_folded():
    picked = pick_sentences(SPANS, [[9, 0, 5, 1, 0, 0], [9, 5, 0, 0, 0, 0]], len(TITLED.title))
    data = question_data("q", [aspect("size"), aspect("age")], [TITLED] * 3, [picked] * 3)
    card = html.fromstring(data["left_html"])
    assert card.xpath("p/b/text()") == ["<i>Title!"]
    assert [p.text_content() for p in card.xpath("div/p")] == ["age One <b>.", "size Two & more."]
    assert card.xpath("details/p")[0].text_content() == BODY
    assert card.xpath("//mark/@class") == ["aw-of-1", "aw-of-0"]
    assert [choice["alias"] for choice in data["choices_1"]] == ["left", "both", "neither", "right"]
    assert data["choices_2"] == []


def test_a_lone_aspect_gets_two_sentences_and_a_text_without_a_title_keeps_its_first():
    assert pick_sentences(SPANS, [[0, 0, 1, 0, 5, 0]], 0) == [[0, 9], [53, 92, 0], [19, 30, 0]]
    assert pick_sentences(SPANS, [[9, 0, 1, 0, 5, 0]], 0) == [[0, 9], [0, 9, 0], [53, 92, 0], [19, 30]]


def test_a_part_of_a_sentence_is_shown_as_cut():
    assert excerpt_of(TITLED, [[53, 67, 0]]).sentences == [("Four is longer…", [0])]


def test_a_text_is_shown_whole_where_an_excerpt_would_save_little():
    assert excerpt_of(TITLED, [[10, 92, 0]]).sentences == []


@given(st.text("ab .\n", max_size=8), st.text("ab .!\n。", max_size=80))
def test_before_there_is_a_model_the_opening_is_shown_and_nothing_of_the_text_is_lost(title, body):
    document = Document(title=title, text=f"{title}\n{body}")
    excerpt = excerpt_of(document, opening_sentences(document.text, len(title)))
    assert "".join(text for text, _ in excerpt.whole) == body.lstrip()
    assert len(excerpt.sentences) <= 3
