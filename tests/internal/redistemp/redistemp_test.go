package redistemp

import (
	"net"
	"testing"
)

func TestStartsAgainWhenItsPortIsTaken(t *testing.T) {
	first, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	_, taken, _ := net.SplitHostPort(first.Address)

	tries := 0
	second, err := onFreePorts(t.Context(), func() (*Server, error) {
		if tries++; tries == 1 {
			return start(t.Context(), "--cluster-enabled", "yes", "--cluster-port", taken)
		}
		return start(t.Context())
	})
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if tries < 2 {
		t.Error("a server started on a port that was taken")
	}
}
