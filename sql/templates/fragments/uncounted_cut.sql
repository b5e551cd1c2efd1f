-- The select list for a bucket that is yet to be climbed from.
-- Needs in scope: several_terms
-- Needs in SQL: b, a bucket
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before {{#several_terms}}, NULL::bigint AS size{{/several_terms}}
