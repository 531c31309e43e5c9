"""A study's documents."""

from pydantic import BaseModel, Field, RootModel

from annotator.corpus import Corpus, Row, Table, corpus_of
from annotator.study.records import documents
from annotator.study.records.browsing import browse
from annotator.web.api.operations import Body, Span, Text, operation
from annotator.web.context import study_named, workspace


class Document(Body):
    id: Text = Field(min_length=1)
    text: Text
    title: Text = ""
    fields: dict[Text, Text] = Field({})


class Documents(Body):
    documents: list[Document] = Field(min_length=1)

    def corpus(self) -> Corpus:
        cells = (d.fields | {"id": d.id, "title": d.title, "text": d.text} for d in self.documents)
        table = Table.from_records((Row(number, row) for number, row in enumerate(cells, 1)), "json")
        return corpus_of(table, ["text"], "id", "title")


class DocumentList(BaseModel):
    documents: list[Document]


class Added(RootModel[documents.Addition]):
    pass


class Lookup(Span):
    words: str = Field("", description="Only documents with all these words, or with this id, DOI or PMID.")


@operation("GET studies/<name>/documents", DocumentList)
def list_documents(name: str, query: Lookup) -> DocumentList:
    """In order of import."""
    found = browse(workspace(), study_named(name), query.words, query.start, query.count)
    sources = map(documents.as_source, found)
    return DocumentList(
        documents=[Document(id=d.id, text=d.text, title=d.title, fields=d.fields) for d in sources]
    )


@operation("POST studies/<name>/documents", Added)
def add_documents(name: str, json: Documents) -> Added:
    """Add documents. Those that the study has or has removed, and empty ones, are listed as skipped."""
    return Added(documents.add_documents(workspace(), study_named(name), json.corpus()))


@operation("DELETE studies/<name>/documents/<path:key>", None, status=204)
def remove_document(name: str, key: str) -> tuple[str, int]:
    """Erase a document's text. Judgments about it stay in the ledger."""
    documents.remove_document(workspace(), study_named(name), key)
    return "", 204
