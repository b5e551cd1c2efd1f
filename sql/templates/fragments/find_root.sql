-- Sets `root` to the root of `probe`'s partition, or all NULL if that is empty or the version has no answer.
-- Needs in scope: id, own, partition, slotted
-- Needs in SQL: probe, with the partition's columns; root, a _node variable
SELECT n.* INTO root FROM {{own}}node n WHERE n.id = (SELECT b.id FROM ({{> first_cut}}) b) AND {{> answers}} {{> newest}};
