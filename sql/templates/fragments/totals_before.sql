-- Ends the select list of a query for the bucket `b`: the totals before it in the three nodes above it, and
-- where to go on in a higher tree.
-- Needs in scope: several_terms
-- Needs in SQL: b, and the joins of nodes_above
coalesce(n1.entries[b.slot - 1], 0) + coalesce(n2.entries[n1.slot - 1], 0) + coalesce(n3.entries[n2.slot - 1], 0) AS entries_before,
coalesce(n1.ties[b.slot - 1], 0) + coalesce(n2.ties[n1.slot - 1], 0) + coalesce(n3.ties[n2.slot - 1], 0) AS ties_before,
{{#several_terms}}n1.entries[b.slot] - coalesce(n1.entries[b.slot - 1], 0) AS size, {{/several_terms}}
n3.parent AS above, n3.slot AS place
