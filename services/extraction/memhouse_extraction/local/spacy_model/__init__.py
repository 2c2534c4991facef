"""Runs spaCy's `en_core_web_sm` with NumPy alone: its tokenizer, its tagger and its parser.

The spaCy package is ten times the size of the model, and takes seconds to import. These modules
follow its algorithms, and tests/extraction/local/test_spacy_model.py compares their results.
"""
