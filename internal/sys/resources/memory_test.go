package resources

import (
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestTheLowerLimitHolds(t *testing.T) {
	for _, c := range []struct {
		physical, cgroup, want uint64
		err                    error
	}{
		{physical: 8, cgroup: 2, want: 2},
		{physical: 8, cgroup: 1 << 62, want: 8},
		{physical: 0, cgroup: 2, want: 2},
		{physical: 8, err: memlimit.ErrNoLimit, want: 8},
	} {
		if got := allowed(c.physical, func() (uint64, error) { return c.cgroup, c.err }); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
