package simulate

import (
	"errors"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A pathSource gives draws from the posterior of one series, exact.Lanes at a time.
type pathSource struct {
	batch ssm.Batch[float64]
	count int
	// next gives the batch the parameters of the kth of count tables, and returns their paths, as far as missing cells read them.
	next func(k int, rng *random.Stream) ssm.States[float64]
}

// limit keeps to about that many paths, though not to too few.
func (s *pathSource) limit(paths int) {
	const fewest = 256
	s.count = min(s.count, max(paths, fewest)/exact.Lanes)
}

// newPathSource draws paths afresh if the model has an exact filter, and else takes the joint draws' own.
func newPathSource(model *lang.Model, series compile.Series, posterior *summary.Posterior, seed uint64) (*pathSource, error) {
	if len(posterior.Joint) == 0 {
		return nil, errors.New("the posterior has no joint draws")
	}
	if exact.Has(model) {
		return exactPaths(series, posterior, seed)
	}
	if slices.ContainsFunc(timesRead(model), func(t int) bool {
		_, kept := slices.BinarySearch(posterior.FinalTimes, t)
		return !kept
	}) && model.Shape().Columns > 0 {
		return nil, errors.New("the joint draws do not hold the states around them: there are too many, or the run did not ask for MissingTimes")
	}
	const lanes = exact.Lanes
	draws := bank.Choose(posterior.Joint, (len(posterior.Joint)+lanes-1)/lanes*lanes, seed)
	tables, path := series.Tables(series.Own(draws)), ssm.NewStates[float64](series.Shape().Columns, series.Steps()*lanes)
	from, _ := slices.BinarySearch(posterior.FinalTimes, series.From)
	to, _ := slices.BinarySearch(posterior.FinalTimes, series.To)
	source := &pathSource{batch: series.Batch(lanes), count: len(tables)}
	source.next = func(k int, _ *random.Stream) ssm.States[float64] {
		source.batch.(ssm.Parametric).SetParameters(tables[k])
		for lane, draw := range draws[k*lanes:][:lanes] {
			for c := range series.Shape().Columns {
				for i := from; i < to; i++ {
					path.Column(c)[(posterior.FinalTimes[i]-series.From)*lanes+lane] = draw.States[c*len(posterior.FinalTimes)+i]
				}
			}
		}
		return path
	}
	return source, nil
}

func exactPaths(series compile.Series, posterior *summary.Posterior, seed uint64) (*pathSource, error) {
	const paths, mostSteps = 1024, 2e7
	drawer, err := collapsed.NewPathDrawer(series.Model)
	if err != nil {
		return nil, err
	}
	tables := series.Tables(series.Own(bank.Choose(posterior.Joint, paths, seed)))
	source := &pathSource{batch: drawer.Batch, count: len(tables)}
	source.limit(mostSteps / series.Steps())
	source.next = func(k int, rng *random.Stream) ssm.States[float64] { return drawer.Draw(tables[k], rng) }
	return source, nil
}
