"""What a study holds: documents, aspects, screens, judgments and versions. It needs no model."""
