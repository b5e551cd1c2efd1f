-- Opens a function that takes a partition: `probe` holds its columns, and `root` its tree's.
#variable_conflict use_column
DECLARE
    probe {{schema}}._probe;
    root {{schema}}._node;
BEGIN
    {{#partition}}probe.{{column}} := ${{n}}; {{/partition}}
    {{> find_root}}
