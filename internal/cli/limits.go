package cli

import (
	"fmt"

	"github.com/mote/mote/internal/machine"
)

// holdsResults refuses a problem whose results alone would not fit in memory,
// whatever the method that finds them.
func (p *problem) holdsResults() error {
	if p.data == nil {
		return nil
	}
	// Each state has up to seven figures at each step, and each step its own few.
	const bytesPerState, bytesPerStep = 7 * 8, 200
	states := len(p.model.States) + len(p.model.Intermediates)
	return machine.Holds(float64(p.data.Steps)*float64(states*bytesPerState+bytesPerStep),
		fmt.Sprintf("the results for %s over %s", plural(states, "state"), plural(p.data.Steps, "step")))
}
