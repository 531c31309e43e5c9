"""What the formats with a tag at the start of each line have in common."""

from collections.abc import Mapping


class TaggedRecord:
    """The lines of one record, as they are read. `tag` is the latest."""

    def __init__(self, line: int) -> None:
        self.line, self.tag = line, ""
        self.pieces: dict[str, list[str]] = {}

    def add(self, tag: str, value: str) -> None:
        self.tag = tag
        self.pieces.setdefault(tag, []).extend(("\n", value.strip()))

    def continue_with(self, line: str, is_new_value: bool = False) -> None:
        self.pieces[self.tag].extend(("\n" if is_new_value else " ", line.strip()))

    @property
    def first_tag(self) -> str:
        return next(iter(self.pieces))

    def has(self, *tags: str) -> bool:
        return not self.pieces.keys().isdisjoint(tags)

    def values(self, alternatives: Mapping[str, str]) -> dict[str, str]:
        """By tag, with a line for each repeat. A tag that is missing takes its alternative's value."""
        values = {tag: "".join(pieces).strip() for tag, pieces in self.pieces.items()}
        for tag, alternative in alternatives.items():
            values[tag] = values.get(tag) or values.pop(alternative, "")
        return values
