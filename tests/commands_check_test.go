package tests

import (
	"strings"
	"testing"
)

// needsSetting skips a test on a server that lacks a setting.
func needsSetting(t *testing.T, name string) {
	t.Helper()
	if !value[bool](openDatabase(t, firstServer, firstServer.URL("postgres")), `SELECT current_setting($1, true) IS NOT NULL`, name) {
		t.Skipf("this server has no setting %s", name)
	}
}

func TestCheckFindsThatPgoutputIsNotAllowed(t *testing.T) {
	t.Parallel()
	needsSetting(t, "output_plugin_libraries")
	e := newPrivateEnv(t)
	role := e.source.newRole("follower", "REPLICATION") // which may not read the setting
	e.source.exec(`GRANT CREATE ON DATABASE ` + e.source.name + ` TO ` + role)
	before := e.footprint()

	for _, url := range []string{e.source.url, e.source.as(role).url} {
		e.source.exec(`ALTER DATABASE ` + e.source.name + ` SET output_plugin_libraries = test_decoding`)
		expectWords(t, e.exits(3, "check", "--source", url).Stdout, "Add pgoutput to output_plugin_libraries")
		e.source.exec(`ALTER DATABASE ` + e.source.name + ` RESET output_plugin_libraries`)
		expectWords(t, e.run("check", "--source", url).Stdout, "output_plugin_libraries lists pgoutput")
		e.expectFootprint(before)
	}

	// The creation of a slot would wait for this transaction.
	_, err := e.source.connect().Exec(t.Context(), `BEGIN; SELECT pg_current_xact_id()`)
	must(t, err)
	expectWords(t, e.run("check").Stdout, "output_plugin_libraries lists pgoutput")
	e.expectFootprint(before)
}

func TestCheckWarnsOfAStandbyThatHoldsTheStreamBack(t *testing.T) {
	t.Parallel()
	needsSetting(t, "synchronized_standby_slots")
	needsLocalServer(t)
	e := newPrivateEnv(t)
	if output := e.run("check").Stdout; strings.Contains(output, "synchronized_standby_slots") {
		t.Errorf("no slot is listed, yet check says:\n%s", output)
	}
	e.source.exec(`SELECT pg_create_physical_replication_slot(name, true) FROM unnest('{up, down, gone}'::name[]) name`)
	owned(t)(e.source.server.Standby(t.Context(), "primary_slot_name=up"))
	e.source.waitUntil(`(SELECT active FROM pg_replication_slots WHERE slot_name = 'up')`)
	list := func(slots string) {
		e.source.exec(`ALTER SYSTEM SET synchronized_standby_slots = ` + slots)
		e.source.exec(`SELECT pg_reload_conf()`)
		e.source.waitUntil(`current_setting('synchronized_standby_slots') = $1`, slots)
	}

	list("up")
	expectWords(t, e.run("check").Stdout, "every slot in synchronized_standby_slots is active")
	list("up, down, gone")
	e.source.exec(`SELECT pg_drop_replication_slot('gone')`)
	expectWords(t, e.run("check").Stdout, "lists down, which is inactive, and gone, which does not exist")
}
