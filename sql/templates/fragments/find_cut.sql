-- Sets `cut` to the bucket of `probe`, with the entries_before and the ties_before it, and its size if that is needed.
-- Needs in scope: order, own, partition, several_terms, slotted, tie, value
-- Needs in SQL: probe, with the sorted columns; cut, a record
SELECT {{> uncounted_cut}} INTO cut FROM ({{> cuts_before}}) b;
IF NOT FOUND THEN
    SELECT {{> uncounted_cut}} INTO STRICT cut FROM ({{> first_cut}}) b;
ELSIF cut.kind = 2 THEN
    IF {{cut.order = probe}} AND {{probe.tie < cut}} THEN
        SELECT {{> uncounted_cut}} INTO STRICT cut FROM ({{> cut_in_tie}}) b;
    END IF;
END IF;
{{> climb}}
