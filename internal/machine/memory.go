// Package machine refuses work that this computer cannot hold, and reads its CPU clock.
package machine

import (
	"fmt"
	"sync"

	"github.com/pbnjay/memory"
)

// A MemoryError says that a job needs more memory than there is.
type MemoryError struct {
	Job          string
	Needs, Total float64
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("%s would need %.3g GB of memory, and this machine has %.3g GB", e.Job, e.Needs/1e9, e.Total/1e9)
}

var total = sync.OnceValue(memory.TotalMemory)

// Holds returns a *MemoryError if a job of that many bytes would not fit.
// Sizes are floats because a product of counts can overflow an int.
func Holds(bytes float64, job string) error {
	// The rest is left to the system, the data and the collector's slack.
	const usable = 0.85
	if size := float64(total()); size > 0 && bytes > usable*size {
		return &MemoryError{job, bytes, size}
	}
	return nil
}
