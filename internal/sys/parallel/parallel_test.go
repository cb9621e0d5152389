package parallel

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, threads := range []int{0, 1, 3, 200} {
		runs := make([]int, 100)
		err := Each(threads, len(runs), func(_, i int) error { runs[i]++; return nil })
		if err != nil || slices.Min(runs) != 1 || slices.Max(runs) != 1 {
			t.Errorf("%d threads: runs %v, error %v", threads, runs, err)
		}
	}
}

func TestTheLowestErrorWins(t *testing.T) {
	laterFailed := make(chan struct{})
	err := Each(2, 2, func(_, i int) error {
		if i == 0 {
			<-laterFailed
		} else {
			defer close(laterFailed)
		}
		return fmt.Errorf("task %d", i)
	})
	if err == nil || err.Error() != "task 0" {
		t.Errorf("got %v", err)
	}
}

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "broken") {
			t.Errorf("recovered %q", cause)
		}
	}()
	_ = Each(2, 4, func(_, _ int) error { panic("broken") })
}
