package logical

import (
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// A trickle is a socket at which one byte arrives at a time.
type trickle struct {
	net.Conn
	arrived chan byte
}

func (c trickle) Read(p []byte) (n int, _ error) {
	for ; n < len(p) && (n == 0 || len(c.arrived) > 0); n++ {
		p[n] = <-c.arrived
	}
	return n, nil
}

// receive sends a byte after each gap. It returns how many reads took them, and the longest that one waited to be read.
func receive(gaps []time.Duration, buffer int) (reads int, delay time.Duration) {
	socket := trickle{arrived: make(chan byte, len(gaps))}
	sent := make(chan time.Time, len(gaps))
	go func() {
		for _, gap := range gaps {
			time.Sleep(gap)
			sent <- time.Now()
			socket.arrived <- 0
		}
	}()
	conn := &gatheringConn{Conn: socket}
	for left := len(gaps); left > 0; reads++ {
		n, _ := conn.Read(make([]byte, buffer))
		for left -= n; n > 0; n-- {
			delay = max(delay, time.Since(<-sent))
		}
	}
	return reads, delay
}

func TestOnlyABusyStreamGathers(t *testing.T) {
	const messages, brief, long = 900, gatherPause / 20, 3 * gatherPause

	for name, c := range map[string]struct {
		gaps      []time.Duration
		buffer    int
		mostReads int
		mostDelay time.Duration
	}{
		"busy":                   {[]time.Duration{brief}, 100, messages / 10, gatherPause},
		"small transactions":     {[]time.Duration{long, brief, brief}, 100, messages, 0},
		"more than a read takes": {[]time.Duration{brief}, 1, messages, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			reads, delay := receive(slices.Repeat(c.gaps, messages/len(c.gaps)), c.buffer)
			if reads > c.mostReads || delay > c.mostDelay {
				t.Errorf("%s: %d reads and a delay of %s, want at most %d and %s", name, reads, delay, c.mostReads, c.mostDelay)
			}
		})
	}
}

func TestBacklogIsHardlyHeldUp(t *testing.T) {
	const perPause, pauses = 2 * floodBytes, 4

	synctest.Test(t, func(t *testing.T) {
		reads, _ := receive(slices.Repeat([]time.Duration{gatherPause / perPause}, pauses*perPause), 1<<10)
		if least := (pauses - 2) * perPause; reads < least {
			t.Errorf("%d reads, want at least %d: one for each byte after the first pause", reads, least)
		}
	})
}

func TestBusyStreamGathersAgainSoonAfterABurst(t *testing.T) {
	const messages = 2000

	synctest.Test(t, func(t *testing.T) {
		busy := slices.Repeat([]time.Duration{gatherPause / 20}, messages)
		burst := make([]time.Duration, floodBytes)
		calm, _ := receive(slices.Concat(busy, busy), 2*floodBytes)
		reads, _ := receive(slices.Concat(busy, burst, busy), 2*floodBytes)
		if more := reads - calm; more < 1 || more > messages/10 {
			t.Errorf("the burst led to %d more reads, want from 1 to %d", more, messages/10)
		}
	})
}

func TestPausesGrowRarerAsABacklogLasts(t *testing.T) {
	const span, mostPauses = 2 * longestRespite, 8

	synctest.Test(t, func(t *testing.T) {
		conn, pauses := &gatheringConn{quick: busyReads}, 0
		for end := time.Now().Add(span); time.Now().Before(end); time.Sleep(time.Millisecond) {
			conn.gathered = floodBytes
			if conn.pauseIfBusy(); conn.paused {
				pauses++
			}
		}
		if pauses < 2 || pauses > mostPauses {
			t.Errorf("%d pauses in %s, want from 2 to %d", pauses, span, mostPauses)
		}
	})
}
