// Package parallel spreads independent tasks over threads.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// mostThreads keeps a slip from giving millions of workers a workspace each.
const mostThreads = 1024

// Threads returns the number asked for or, for zero, the number of cores.
func Threads(asked int) int { return cmp.Or(min(max(asked, 0), mostThreads), runtime.GOMAXPROCS(0)) }

// Each calls task for i from 0 to count-1. A worker, numbered below both count
// and threads, runs one task at a time. After an error no later task begins, and
// the error of the lowest i is returned, so the outcome does not depend on timing.
// A panic in a task is raised again in the caller, where it can be recovered.
func Each(threads, count int, task func(worker, i int) error) error {
	var (
		next    atomic.Int64
		mutex   sync.Mutex
		failed  = count
		failure error
		crash   string
	)
	work := func(worker int) {
		for i := int(next.Add(1) - 1); i < count; i = int(next.Add(1) - 1) {
			if err := task(worker, i); err != nil {
				next.Store(int64(count))
				mutex.Lock()
				if i < failed {
					failed, failure = i, err
				}
				mutex.Unlock()
			}
		}
	}
	workers := min(Threads(threads), count)
	if workers <= 1 {
		work(0)
		return failure
	}
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					next.Store(int64(count))
					mutex.Lock()
					crash = describePanic(cause)
					mutex.Unlock()
				}
			}()
			work(worker)
		})
	}
	group.Wait()
	if crash != "" {
		panic(crash)
	}
	return failure
}
