"""A small example study: 240 customer-support messages to an imaginary online shop.

The texts are model-written and model-labelled. Every combination of product, problem and tone occurs four
times, so no aspect predicts another.
"""

from pathlib import Path

EXAMPLE_FILE: Path = Path(__file__).with_name("documents.jsonl")

EXAMPLE_ASPECTS: dict[str, str] = {
    "product": "what kind of thing was bought: furniture, electronics, clothing, kitchen or garden goods",
    "problem": "why the customer writes: a late delivery, a damaged or faulty item, a wrong charge, "
    "or a question about how to use it",
    "tone": "how the customer comes across: angry, neutral or friendly",
}
