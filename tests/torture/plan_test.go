package torture

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// A moment is what a strike waits for.
type moment string

const (
	atOnce    moment = "at once" // while the daemon recovers from the last one
	streaming moment = "once caught up"
	copying   moment = "as a build starts"
	joining   moment = "as a build catches up"
)

var moments = []moment{copying, streaming, joining, atOnce, streaming}

// A strike is a fault, with all that chance decides about it.
type strike struct {
	fault
	moment  moment
	delay   time.Duration // after the moment
	length  time.Duration // of a pause, a stall or a server's absence
	daemons int
	memory  string // of any daemon that is started for it
}

func (s strike) String() string {
	return fmt.Sprintf("%s, %s, length %s", s.name, s.moment, s.length.Round(time.Millisecond))
}

// outlastsTimeout is a length after which the source has given a silent daemon up.
const outlastsTimeout = 35 * time.Second

// newPlan draws every strike beforehand, so that timing cannot change what a seed means. Faults and
// moments are dealt from shuffled packs, so that even a short run has them all.
func newPlan(random *rand.Rand, count int) []strike {
	nextFault, nextMoment := dealer(random, faults), dealer(random, moments)
	plan := make([]strike, count)
	daemons, nextLong := 1, 30
	// The first strikes do not wait for builds to finish, so that more of them fall on the renewal of what the release stored.
	opening := max(1, count/20)
	for i := range plan {
		if random.IntN(5) == 0 {
			daemons = 3 - daemons
		}
		s := strike{
			fault: nextFault(), moment: nextMoment(), daemons: daemons,
			delay: upTo(random, 200*time.Millisecond), length: upTo(random, 700*time.Millisecond),
			// The least memory splits builds and large transactions into many batches.
			memory: []string{"1MiB", "1MiB", "64MiB"}[random.IntN(3)],
		}
		switch {
		case i == 0, i < opening && s.moment == streaming, s.needsBuild:
			s.moment, s.delay = copying, 0
		case i == opening:
			s.moment = streaming
		case s.moment == joining:
			s.delay /= 4
		}
		if s.needsStandby {
			s.daemons = 2
		}
		if s.silent && i >= nextLong {
			s.length, nextLong = outlastsTimeout, i+150
		}
		plan[i] = s
	}
	return plan
}

// dealer returns a function that deals every card once before it deals any again.
func dealer[T any](random *rand.Rand, cards []T) func() T {
	var order []int
	return func() T {
		if len(order) == 0 {
			order = random.Perm(len(cards))
		}
		card := cards[order[0]]
		order = order[1:]
		return card
	}
}

// await waits for a strike's moment, and sees that there is a build if it needs one.
func (r *run) await(s strike) {
	const copied = `SELECT NOT EXISTS (SELECT FROM pgrank.indexes WHERE state = 'building' AND filled_as_of IS NULL)`

	switch s.moment {
	case streaming:
		r.awaitBuilds()
		r.catchUp()
	case copying, joining:
		r.needBuild()
		r.until("a build", func() bool { return r.building() && (s.moment == copying || r.holds(r.target, copied)) || r.built() })
	}
	r.sleep(s.delay)
}
