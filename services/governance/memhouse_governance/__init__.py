"""The governance service: the only writer of knowledge, and the gates that it must pass.

Each package imports only from those below it:

    jobs                                background runs
    erasure, review, sharing, subjects  what admins, curators and people ask for
    given, verification                 notes and corrections; verdicts on stored statements
    commit, dream, reads                storing what models found, and reading it back
    changes                             replacing and forgetting a person's own statements
    gates                               deciding whether a statement is kept and shown
    journal                             recording a transaction's changes to statements
    masking                             hiding the source words of withheld statements
    knowledge                           a statement, its states, and the rules that they obey
"""
