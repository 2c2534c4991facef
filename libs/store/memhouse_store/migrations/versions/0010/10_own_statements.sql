-- A person's later words may replace their earlier ones, or ask for them to be forgotten.

-- Why it may replace an earlier statement, or null. Extraction defines the values.
ALTER TABLE governance.knowledge ADD update_cue text;
GRANT UPDATE (update_cue) ON governance.knowledge TO memhouse_governance;

GRANT SELECT ON governance.contradictions TO memhouse_extraction;

-- A request to forget is linked to its statement. It is withdrawn from the start: it supports nothing.
ALTER TABLE governance.provenance
    DROP CONSTRAINT provenance_basis_check,
    ADD CONSTRAINT provenance_basis_check CHECK (
        basis IN ('extracted', 'repeated', 'merged', 'confirmed', 'derived', 'forgotten')) NOT VALID;
