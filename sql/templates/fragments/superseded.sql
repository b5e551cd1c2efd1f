-- After a look-up that requires an answer: whether the call has to be made again, by one of the functions
-- that pgrank.define_retries makes. It raises if the index has no answer.
-- Needs in scope: id
-- Needs in SQL: FOUND, set by that look-up
NOT FOUND AND pgrank.is_superseded({{id}})
