package database

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// dialer applies the keywords that concern TCP. Where one is zero or missing, Go's default holds.
func (k keywords) dialer(timeout time.Duration) (*net.Dialer, error) {
	var errs []error
	number := func(keyword, otherwise string) int {
		n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(k[keyword]), otherwise), 10, 32)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s is not a whole number.\nWrite it with no unit", keyword))
		}
		return max(int(n), 0)
	}
	dialer := &net.Dialer{
		Timeout:   timeout,
		KeepAlive: -1, // none, unless KeepAliveConfig enables them
		KeepAliveConfig: net.KeepAliveConfig{
			Enable:   number("keepalives", "1") != 0,
			Idle:     time.Duration(number("keepalives_idle", "0")) * time.Second,
			Interval: time.Duration(number("keepalives_interval", "0")) * time.Second,
			Count:    number("keepalives_count", "0"),
		},
	}
	limitUnacknowledged(dialer, time.Duration(number("tcp_user_timeout", "0"))*time.Millisecond)
	return dialer, errors.Join(errs...)
}
