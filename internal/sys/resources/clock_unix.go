//go:build linux || darwin

package resources

import (
	"time"

	"golang.org/x/sys/unix"
)

// ThreadTime reads the CPU time of the calling thread. Only differences mean
// anything, and only under runtime.LockOSThread.
func ThreadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // both systems always have this clock
	return time.Duration(now.Nano())
}
