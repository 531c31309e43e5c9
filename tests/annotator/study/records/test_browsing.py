import pytest

from annotator.corpus import read_corpus
from annotator.study.records.browsing import browse
from annotator.study.records.studies import NewAspect, create_study

PAPERS = """id,title,abstract,authors,doi,pmid
a,Aspirin after stroke,A trial of 31452104 people.,"Durkheim, Émile; Ng, A.",10.1000/ABC(1),1
b,Statins in the old,Ÿ and ΣΊΣΥΦΟΣ.,"Okafor, B.",10.1000/abc,31452104
c,Exercise,A third text.,,10.1000/abc.2,3145210
"""


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ("https://doi.org/10.1000/abc", "b"),
        ("doi: 10.1000/abc%281%29.", "a"),
        ("10.1000/abc 10.1000/abc.2", "bc"),
        ("PMID: 31452104", "b"),
        ("31452104", "ba"),
        ("https://pubmed.ncbi.nlm.nih.gov/3145210/", "c"),
        ("okafor", "b"),
        ("Aspirin after stroke.", "a"),
        ("émile", "a"),
        ("Emile Durkheim", "a"),
        ("σίσυφος", "b"),
        ("authors", ""),
    ],
)
def test_a_paper_is_found_as_people_paste_it(workspace, tmp_path, typed, keys):
    (path := tmp_path / "papers.csv").write_text(PAPERS)
    study, _ = create_study(workspace, "papers", read_corpus(path), [NewAspect("topic", "the topic")])
    assert "".join(document.key for document in browse(workspace, study, typed, 0, 10)) == keys
