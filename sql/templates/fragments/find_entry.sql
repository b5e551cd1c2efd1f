-- Opens a function that takes a key: `entry` is its ranked row, and `root` that of its partition.
-- Needs in scope: fn, id, key, own, partition, slotted
-- Needs in SQL: the key, as the function's first arguments
#variable_conflict use_column
DECLARE
    entry {{own}}row := (SELECT r.*::{{own}}row FROM {{fn}}rank_of({{#key , }}${{n}}{{/key}}) r);
    probe {{own}}probe;
    root {{own}}node;
BEGIN
    {{#partition}}probe.{{column}} := entry.{{identifier}}; {{/partition}}
    {{> find_root}}
