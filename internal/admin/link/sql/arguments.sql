-- Sets up the transaction for one of the other scripts. A DO block takes no parameters, so its
-- arguments travel as a setting, which also keeps a password out of the statement's text.
SELECT set_config('lock_timeout', '500ms', true), set_config('pgrank.link', $1, true), pg_advisory_xact_lock(hashtext('pgrank link'), 0)
