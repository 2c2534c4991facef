"""The portability service: exports an Account to a ZIP archive, and imports such an archive."""
