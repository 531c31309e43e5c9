from annotator.labelstudio.tasks import marked_up
from annotator.store.studies import Document


def test_highlighted_text_stays_text():
    document = Document(title="A <i>", text="A <i>\n<img src=x> one. Two & three.")
    assert (
        marked_up(document, [(0, 5), (23, 35)])
        == "<b>A &lt;i&gt;</b>\n&lt;img src=x&gt; one. <mark>Two &amp; three.</mark>"
    )
