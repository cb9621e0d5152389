package chains

import (
	"fmt"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/sampling"
)

// fewestInLanes is the fewest chains that are worth a group of lanes. Fewer run
// one by one, with the lanes across their particles.
const fewestInLanes = 4

// A place is where a unit's chains lie in the run. Lanes beyond its chains run
// too, and are ignored.
type place struct{ first, chains, lanes int }

// layout divides the shard's chains into units. It packs groups in pairs only
// as far as that leaves every thread a unit.
func layout(options sampling.Options, packs bool) (places []place) {
	from, to := options.Shard.Range((options.Chains + GroupSize - 1) / GroupSize)
	first, end := from*GroupSize, min(to*GroupSize, options.Chains)
	groups := (end - first + GroupSize - fewestInLanes) / GroupSize
	for spare := groups - parallel.Threads(options.Threads); first < end; spare-- {
		lanes := 1
		if packs && spare > 0 && end-first >= GroupSize+fewestInLanes {
			lanes = 2 * GroupSize
		} else if end-first >= fewestInLanes {
			lanes = GroupSize
		}
		places = append(places, place{first, min(lanes, end-first), lanes})
		first += lanes
	}
	return places
}

func tracking(o sampling.Options) diagnose.TrackerOptions {
	return diagnose.TrackerOptions{Chains: o.Chains, Quantiles: o.Quantiles}
}

// Fits returns a *resources.MemoryError if a run would not fit in memory with
// that many draws in each chain. The options must be Completed.
func (m Method) Fits(options sampling.Options, draws int) error {
	// Summarising a parameter takes several copies of its draws.
	const valueBytes, workingCopies = 8, 8
	var bytes, tracked, chains float64
	for _, p := range layout(options, m.Packs) {
		if m.Bytes != nil {
			bytes += m.Bytes(p.lanes)
		}
		tracked += valueBytes*float64(m.Steps*p.lanes) + float64(diagnose.TrackerBytes(len(m.States)*m.Steps, p.lanes, tracking(options)))
		chains += float64(p.chains)
	}
	bytes += tracked
	if options.Checkpoint != nil || options.Resume != nil {
		// A checkpoint copies all that is tracked, and the paths.
		// Those, and one chain at a time, are then encoded in a buffer that doubles.
		const encoded = 2.5
		paths := valueBytes * chains * float64(len(m.States)*m.Steps)
		bytes += tracked + paths + encoded*(paths+tracked/chains)
	}
	job := fmt.Sprintf("running %.0f chains over %d times", chains, m.Steps)
	if len(m.Parameters) > 0 {
		kept := valueBytes * chains * float64(draws) * float64(len(m.Parameters)+workingCopies)
		if kept > bytes {
			job = fmt.Sprintf("keeping %d draws of each of %.0f chains", draws, chains)
		}
		bytes += kept
	}
	return resources.Holds(bytes, job)
}
