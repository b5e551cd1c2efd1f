-- Opens a function that ranks one key: `probe` is its entry, if FOUND.
-- Needs in scope: hides_entries, id, key, own
-- Needs in SQL: the key, as the function's arguments
#variable_conflict use_column
DECLARE
    probe record;
    cut record;
BEGIN
    -- This is the call that must be fastest. Each statement and expression is set up anew in every
    -- transaction, at more than the cost of running it, so there are as few as can be.
    SELECT e.* INTO probe FROM {{own}}entry e, (SELECT {{#key , }}${{n}} AS {{column}}{{/key}}) k
    WHERE e.keyed AND {{e.key = k}} AND {{> answers}}
      {{#hides_entries}}AND e.ordered::integer = 1{{/hides_entries}};  -- in a form that is no index's predicate
