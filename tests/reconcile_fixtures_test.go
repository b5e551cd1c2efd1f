package tests

import (
	"fmt"

	"github.com/jackc/pgx/v5"
)

// pageRows is how many narrow rows a comparison takes at a time.
const pageRows = 10_000

func (d drift) total() int { return d.Missing + d.Extra + d.Changed + d.BadCounts }

// expectNoDrift reconciles the named indexes, or all of them.
func (e *env) expectNoDrift(names ...string) {
	e.t.Helper()
	results := e.reconcile(0, names...)
	if len(results) == 0 {
		e.t.Fatal("nothing was reconciled")
	}
	for _, r := range results {
		if r.total() != 0 || r.State != "ready" {
			e.t.Fatalf("reconcile gave %+v, want no drift", r)
		}
	}
}

// someBadCounts stands for any number but zero. How many nodes count a lost entry depends on the tree.
const someBadCounts = -1

// expectDrift has an index's drift reported, then reported again and repaired, and then not found.
func (e *env) expectDrift(name string, want drift) reconcileResult {
	e.t.Helper()
	found, repaired := e.reconcile(3, name)[0], e.reconcile(0, name, "--repair")[0]
	if want.BadCounts == someBadCounts {
		want.BadCounts = max(found.BadCounts, 1)
	}
	if found.drift != want || found.Repaired != 0 {
		e.t.Fatalf("reconcile gave %+v, want %+v (PGRANK_TEST_SEED=%d)", found, want, seed)
	}
	if repaired.drift != want || repaired.Repaired != want.total() || repaired.State != "ready" {
		e.t.Fatalf("reconcile --repair gave %+v, want %+v repaired (PGRANK_TEST_SEED=%d)", repaired, want, seed)
	}
	e.expectNoDrift(name)
	return found
}

// A gate stops the nth write to a table of the target, until it is opened.
type gate struct {
	*env
	conn *pgx.Conn
}

func (e *env) gateWrite(table, event string, nth int) gate {
	e.t.Helper()
	return e.gateWriteIf(table, event, "nextval('public.gated') = "+itoa(nth))
}

// gateWriteIf stops the writes that meet a trigger's condition.
func (e *env) gateWriteIf(table, event, condition string) gate {
	e.t.Helper()
	g := gate{e, e.target.connect()}
	_, err := g.conn.Exec(e.t.Context(), fmt.Sprintf(`
		SELECT pg_advisory_lock(7);
		CREATE SEQUENCE public.gated;
		CREATE FUNCTION public.wait_at_gate() RETURNS trigger LANGUAGE plpgsql
		AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END';
		CREATE TRIGGER gate BEFORE %s ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION public.wait_at_gate()`,
		event, table, condition))
	must(e.t, err)
	return g
}

const atGate = `
	FROM pg_locks l JOIN pg_database d ON d.oid = l.database
	WHERE l.locktype = 'advisory' AND l.objid = 7 AND NOT l.granted AND d.datname = current_database()`

func (g gate) waitForArrival() {
	g.t.Helper()
	g.target.waitUntil(`EXISTS (SELECT ` + atGate + `)`)
}

// turnAway ends the session that is waiting, which would otherwise go on when the gate opens.
func (g gate) turnAway() {
	g.t.Helper()
	g.target.exec(`SELECT pg_terminate_backend(l.pid, 10000) ` + atGate)
}

func (g gate) open() {
	g.t.Helper()
	must(g.t, g.conn.Close(g.t.Context()))
}

// passed returns how many writes have come to the gate.
func (g gate) passed() int {
	g.t.Helper()
	return value[int](g.target, `SELECT last_value FROM public.gated`)
}
