"""The roles, states and kinds that tables hold. The values are stored, so changing one needs a migration."""

from enum import StrEnum


class DocumentRole(StrEnum):
    POOL = "pool"
    """Asked about, and learned from."""
    CHECK = "check"
    """Set aside to measure on."""
    REST = "rest"
    """Of a corpus that is larger than the pool. It is only searched."""
    SUMMARY = "summary"
    """Of one aspect of a document, or a typed query. It is learned from, but never shown."""
    HOLDOUT = "holdout"
    """Of a test set only. It is neither learned from nor searched."""
    REMOVED = "removed"


class ScreenKind(StrEnum):
    """What an admin chooses for a study: a layout, and whether the anchor stays for a run of screens."""

    TRIPLET = "triplet"
    SAME_ANCHOR = "same-anchor"
    ALL_ASPECTS = "all-aspects"


class Layout(StrEnum):
    TRIPLET = "triplet"
    ALL_ASPECTS = "all-aspects"
    BEST_WORST = "best-worst"
    """No study asks these screens, but ledgers hold them."""


class Purpose(StrEnum):
    """Why a question was asked. Annotators never see it."""

    CHOSEN = "chosen"
    TARGETED = "targeted"
    """Chosen to settle whether two groups are one."""
    RANDOM = "random"
    CHECK = "check"
    REPEAT = "repeat"
    GOLD = "gold"
    ATTENTION = "attention"
    """One side is the anchor itself. Like gold, it measures an annotator, and is not learned from."""
    IMPORTED = "imported"
    FORCED = "forced"
    """Imported as an anchor, a positive and a negative, where a tie was not on offer."""
    CORRECTION = "correction"
    """A pair: a search's query and one of its hits."""
    MERGE = "merge"
    """A pair of documents from two groups that an admin merged."""
    DERIVED = "derived"
    REVIEW = "review"
    """Put to people because a language model's answer to it is doubtful."""
    TRIAL = "trial"
    """Put to a language model because people have answered it. It is not learned from."""
    BULK = "bulk"
    BULK_TARGETED = "bulk-targeted"
    """These two are a language model's chosen and targeted questions."""


class Source(StrEnum):
    """Where an answer came from."""

    LABEL_STUDIO = "label-studio"
    API = "api"
    FILE = "file"
    ADMIN = "admin"
    """From correcting a search, or merging groups."""
    SIMULATION = "simulation"
    DERIVED = "derived"
    """From a column of labels or summaries, and so nobody's judgment."""
    MODEL = "model-labelled"
    """From a language model."""


class ModelState(StrEnum):
    """What a study's language model is doing."""

    OFF = "off"
    TRYING = "trying"
    """It answers questions that people have judged, and then goes off."""
    ANSWERING = "answering"


class Channel(StrEnum):
    """How a screen reaches an annotator."""

    LABEL_STUDIO = "label-studio"
    API = "api"
    FILE = "file"


class OfferState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    STALE = "stale"
    """Still to be retired in Label Studio."""
    RETIRED = "retired"


class ProjectState(StrEnum):
    ACTIVE = "active"
    CLOSED = "closed"
    """Its labeling config is beyond repair. It gets no new questions, but is still polled."""
    LOST = "lost"


class HoldReason(StrEnum):
    """Why something in Label Studio waits for an admin."""

    CHANGED = "changed"
    """It is an edit or a deletion by someone else, or one of many deletions."""
    IMPORTED = "imported"
    ALTERED = "altered"
    """The labeling config was not ours at the time."""
    NO_ACCOUNT = "no account"
    UNREADABLE = "unreadable"


class VersionKind(StrEnum):
    """What made a version."""

    FIRST = "first"
    FAST = "fast"
    DEEP = "deep"


class HoldoutKind(StrEnum):
    """What a test set is made of."""

    COLUMN = "column"
    """The labels of the study's own documents."""
    LABELS = "labels"
    PAIRS = "pairs"
    TRIPLETS = "triplets"


class JobKind(StrEnum):
    PREPARE = "prepare"
    INDEX = "index"
    REFIT = "refit"
    DEEP = "deep"
    EXPORT = "export"
    SCORE = "score"
    ANNOTATE = "annotate"


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class AccountRole(StrEnum):
    ADMIN = "admin"
    VIEWER = "viewer"
    """They only look and search."""


class TokenRole(StrEnum):
    ADMIN = "admin"
    ANNOTATOR = "annotator"
    EMBEDDINGS = "embeddings"
    """It only gets vectors."""
    SEARCH = "search"
    """It only searches one study, and gets that study's vectors."""
