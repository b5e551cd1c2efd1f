package torture

import "syscall"

// A fault is over when inflict returns: the servers are up, and their links carry traffic.
type fault struct {
	name         string
	inflict      func(*run, strike)
	needsStandby bool
	needsBuild   bool
	silent       bool // for the strike's length, the source hears nothing from the daemon
}

var faults = []fault{
	{name: "SIGKILL", inflict: kill},
	{name: "SIGKILL", inflict: kill},
	{name: "SIGKILL behind stalled links", inflict: killUnnoticed},
	{name: "SIGSTOP", inflict: pause, silent: true},
	{name: "SIGSTOP until the standby has taken over", inflict: pauseUntilReplaced, needsStandby: true},
	{name: "SIGSTOP, losing the lock and the slot", inflict: pauseAndDepose, needsStandby: true},
	{name: "lose the lock", inflict: loseLock, needsStandby: true},

	{name: "crash the source", inflict: func(r *run, s strike) { r.crash(s.length/2, r.source) }},
	{name: "crash the target", inflict: func(r *run, s strike) { r.crash(s.length/2, r.target) }},
	{name: "SIGKILL and crash every server", inflict: killEverything},

	{name: "cut the source's link", inflict: func(r *run, _ strike) { r.source.link.Cut() }},
	{name: "cut the target's link", inflict: func(r *run, _ strike) { r.target.link.Cut() }},
	{name: "stall the source's link", inflict: func(r *run, s strike) { r.stall(s, func() {}, r.source) }, silent: true},
	{name: "stall the target's link", inflict: func(r *run, s strike) { r.stall(s, func() {}, r.target) }},
	{name: "stall and cut the target's link", inflict: func(r *run, s strike) { r.stall(s, r.target.link.Cut, r.target) }},
	{name: "lose the reply to a COMMIT", inflict: loseCommitReply},
	{name: "lose the reply to a build's last COMMIT", inflict: loseLastReply, needsBuild: true},

	{name: "SIGSTOP Redis", inflict: func(r *run, s strike) { r.pauseRedis(s, func() {}) }},
	{name: "SIGKILL while Redis is stopped", inflict: func(r *run, s strike) { r.pauseRedis(s, func() { r.kill(r.leader()) }) }},
	{name: "crash Redis, back to an older copy", inflict: rollRedisBack},
}

func kill(r *run, _ strike) { r.kill(r.leader()) }

// killUnnoticed lets the daemon's last words reach the servers after its successor has started.
func killUnnoticed(r *run, s strike) {
	r.stall(s, func() {
		r.kill(r.leader())
		r.startDaemon(s.memory)
	}, r.servers()...)
}

func killEverything(r *run, _ strike) {
	r.kill(r.leader())
	r.crash(0, r.servers()...)
}

func pause(r *run, s strike) { r.pause(r.leader(), func() { r.sleep(s.length) }) }

func pauseUntilReplaced(r *run, _ strike) {
	r.pause(r.leader(), func() {
		// Whatever the daemon had just asked for reaches no server, so it cannot come by the lock again.
		for _, s := range r.servers() {
			s.link.Cut()
		}
		r.catchUp()
	})
}

// pauseAndDepose leaves the daemon the connections that it writes on, so that it wakes up to apply
// what the standby may have applied already. Its open transaction can also keep the standby waiting.
func pauseAndDepose(r *run, s strike) {
	const dropStreams = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1 AND backend_type = 'walsender'`

	leader := r.leader()
	r.pause(leader, func() {
		r.exec(r.target, dropLock, leader.name)
		r.exec(r.source, dropStreams, leader.name)
		r.sleep(2 * s.length)
	})
}

const dropLock = `
	SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
	WHERE application_name = $1 AND locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted`

// loseLock ends one connection only, so that the daemon goes on writing while the standby takes over.
func loseLock(r *run, _ strike) {
	r.exec(r.target, dropLock, r.leader().name)
	r.awaitBuilds() // which is as long as the daemon can fail to notice
}

func loseCommitReply(r *run, _ strike) { r.awaitLoss(r.target.link.DropCommitReply()) }

// loseLastReply keeps the daemon from knowing that it has made an index ready. Chance would seldom
// pick that commit, so the log of states holds it back until the proxy is set.
func loseLastReply(r *run, s strike) {
	const heldBack = `SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'public.state_log'::regclass AND NOT granted)`

	r.exec(r.target, `BEGIN; LOCK public.state_log IN SHARE MODE`)
	r.until("a build to end", func() bool { return r.holds(r.target, heldBack) || r.built() })
	r.sleep(s.length)
	lost := r.target.link.DropCommitReply()
	r.exec(r.target, `ROLLBACK`)
	r.awaitLoss(lost)
}

func (r *run) awaitLoss(lost <-chan struct{}) {
	r.until("a commit", func() bool {
		select {
		case <-lost:
			return true
		default:
			return false
		}
	})
}

// stall stalls links for a strike's length, and does one more thing before it resumes them.
func (r *run) stall(s strike, last func(), servers ...*server) {
	for _, server := range servers {
		server.link.Stall()
	}
	r.sleep(s.length)
	last()
	for _, server := range servers {
		server.link.Resume()
	}
}

// pauseRedis holds a write to the cache up for a strike's length, and does one more thing before it lets that through.
func (r *run) pauseRedis(s strike, last func()) {
	r.must(r.cache.server.Signal(syscall.SIGSTOP))
	r.sleep(s.length)
	last()
	r.must(r.cache.server.Signal(syscall.SIGCONT))
}

func rollRedisBack(r *run, s strike) {
	r.must(r.cache.client.Save(r.ctx).Err())
	r.sleep(s.length)

	r.cache.absent.Lock()
	defer r.cache.absent.Unlock()
	r.cache.server.Kill()
	r.must(r.cache.server.Resume(r.t.Context()))
}
