//go:build !linux && !darwin

package resources

import "time"

// ThreadTime reads the wall clock, as this system has no fine clock for a
// thread's CPU time. Only differences mean anything.
func ThreadTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
