package database

import (
	"net"
	"syscall"
	"testing"
)

func TestKeywordsReachTheSocket(t *testing.T) {
	type option struct{ level, name int }
	keepalive := option{syscall.SOL_SOCKET, syscall.SO_KEEPALIVE}

	for query, want := range map[string]map[option]int{
		"":              {keepalive: 1},
		"&keepalives=0": {keepalive: 0},
		"&keepalives=1&keepalives_idle=41&keepalives_interval=7&keepalives_count=4&tcp_user_timeout=12000": {
			keepalive: 1,
			{syscall.IPPROTO_TCP, syscall.TCP_KEEPIDLE}:  41,
			{syscall.IPPROTO_TCP, syscall.TCP_KEEPINTVL}: 7,
			{syscall.IPPROTO_TCP, syscall.TCP_KEEPCNT}:   4,
			{syscall.IPPROTO_TCP, tcpUserTimeout}:        12000,
		},
	} {
		socket, err := open(t, server.URL("postgres")+query).PgConn().Conn().(*net.TCPConn).SyscallConn()
		must(t, err)
		must(t, socket.Control(func(fd uintptr) {
			for o, value := range want {
				if got, err := syscall.GetsockoptInt(int(fd), o.level, o.name); err != nil || got != value {
					t.Errorf("%q: option %v is %d (error: %v), want %d", query, o, got, err, value)
				}
			}
		}))
	}
}
