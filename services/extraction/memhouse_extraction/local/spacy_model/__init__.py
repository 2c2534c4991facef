"""Runs spaCy's `en_core_web_sm` with NumPy alone: its tokenizer, its tagger and its parser.

The spaCy package is ten times the size of the model, and takes seconds to import. These modules
follow its algorithms, and tests/extraction/local/test_spacy_model.py compares their results.

Start at `pipeline.py`. A sentence goes through `tokenizer.py`, `word_features.py` and `encoder.py`,
which gives a vector for each word. The tagger and `dependency_parser.py` both read those vectors.
"""
