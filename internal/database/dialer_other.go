//go:build !linux

package database

import (
	"net"
	"time"
)

// limitUnacknowledged does nothing, as in libpq, since only Linux has TCP_USER_TIMEOUT.
func limitUnacknowledged(*net.Dialer, time.Duration) {}
