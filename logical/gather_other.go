//go:build !linux

package logical

import (
	"net"
	"time"
)

func sleepUnwoken(_ net.Conn, pause time.Duration) { time.Sleep(pause) }
