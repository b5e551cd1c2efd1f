package logical

import (
	"net"
	"syscall"
	"time"
)

// sleepUnwoken sleeps with the socket's low-water mark raised. Otherwise each packet would
// still wake the runtime's poller, though no goroutine waits for it.
func sleepUnwoken(conn net.Conn, pause time.Duration) {
	setLowWater(conn, 32<<10)
	time.Sleep(pause)
	setLowWater(conn, 1)
}

// setLowWater can fail only for a closed socket, which the next read reports.
func setLowWater(conn net.Conn, bytes int) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if socket, err := tcp.SyscallConn(); err == nil {
			_ = socket.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes) })
		}
	}
}
