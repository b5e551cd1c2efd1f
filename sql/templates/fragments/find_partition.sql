-- Opens a function that takes a partition: `probe` holds its columns, and `root` its tree's.
-- Needs in scope: id, own, partition, slotted
-- Needs in SQL: the partition, as the function's first arguments
#variable_conflict use_column
DECLARE
    probe {{own}}probe;
    root {{own}}node;
BEGIN
    {{#partition}}probe.{{column}} := ${{n}}; {{/partition}}
    {{> find_root}}
