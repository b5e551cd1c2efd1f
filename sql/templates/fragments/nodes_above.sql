-- Joins three levels of nodes to the bucket `b`, which is all that 40 million entries take.
-- Needs in scope: own, slotted
-- Needs in SQL: b, a bucket in a FROM clause
CROSS JOIN LATERAL (SELECT n.parent, n.slot, n.entries, n.ties FROM {{own}}node n WHERE n.id = b.node {{> newest}}) n1
LEFT JOIN LATERAL (SELECT n.parent, n.slot, n.entries, n.ties FROM {{own}}node n WHERE n.id = n1.parent {{> newest}}) n2 ON true
LEFT JOIN LATERAL (SELECT n.parent, n.slot, n.entries, n.ties FROM {{own}}node n WHERE n.id = n2.parent {{> newest}}) n3 ON true
