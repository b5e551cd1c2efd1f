package database

import (
	"errors"
	"net"
	"syscall"
	"time"
)

// tcpUserTimeout is TCP_USER_TIMEOUT, which package syscall lacks on some architectures.
const tcpUserTimeout = 0x12

// limitUnacknowledged has a connection closed once what it sent has gone unacknowledged for so long.
// Zero leaves the system's default.
func limitUnacknowledged(dialer *net.Dialer, limit time.Duration) {
	dialer.Control = func(network, _ string, socket syscall.RawConn) error {
		if limit == 0 || network == "unix" {
			return nil
		}
		var refusal error
		err := socket.Control(func(fd uintptr) {
			refusal = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, tcpUserTimeout, int(limit.Milliseconds()))
		})
		return errors.Join(err, refusal)
	}
}
