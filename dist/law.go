package dist

import (
	"math"
	"strconv"
	"sync"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/random"
)

// A Law is any distribution of this package. The types that take Laws as fields interpret
// the model language's formulas, and so are several times slower than the others.
type Law interface {
	LogDensity(x float64) float64
	Draw(rng *random.Stream) float64
	Check() error

	flatten(*flat)
	family() (*family.Family, error)
}

// LogCDF returns log P(X <= x), which is precise also where that probability underflows.
// It is NaN for a Censored law.
func LogCDF[L Law](law L, x float64) float64 { return evaluate(law, logCDF, nil, x) }

// LogCCDF is like LogCDF, for log P(X > x).
func LogCCDF[L Law](law L, x float64) float64 { return evaluate(law, logCCDF, nil, x) }

// A flat is a law as a name, which tells its family from all others, and that family's arguments.
type flat struct {
	name []byte
	args []float64
}

func (f *flat) call(name string) *flat {
	f.name = append(append(f.name, name...), ' ')
	return f
}

func (f *flat) count(n int) *flat {
	f.name = append(strconv.AppendInt(f.name, int64(n), 10), ' ')
	return f
}

func (f *flat) values(args ...float64) *flat {
	f.args = append(f.args, args...)
	return f
}

func (f *flat) part(law Law) *flat {
	if law == nil {
		return f.call("nil")
	}
	law.flatten(f)
	return f
}

// The formulas of a family. Each takes its arguments and then x.
const (
	logDensity = iota
	draw
	logCDF
	logCCDF
	lowerEnd
	upperEnd
	formulaCount
)

type formulas [formulaCount]*family.Scalar

var (
	flats = sync.Pool{New: func() any { return new(flat) }}
	// compiled holds the formulas by a flat's name. Those of an invalid law are nil.
	compiled     = map[string]*formulas{}
	compiledLock sync.RWMutex
)

func evaluate[L Law](law L, formula int, rng *random.Stream, x float64) float64 {
	f := flats.Get().(*flat)
	defer flats.Put(f)
	f.name, f.args = f.name[:0], f.args[:0]
	law.flatten(f)
	compiledLock.RLock()
	found := compiled[string(f.name)]
	compiledLock.RUnlock()
	if found == nil {
		found = formulasOf(law.family())
		compiledLock.Lock()
		compiled[string(f.name)] = found
		compiledLock.Unlock()
	}
	if found[formula] == nil {
		return math.NaN()
	}
	return found[formula].Eval(rng, f.args, x)
}

func formulasOf(f *family.Family, invalid error) *formulas {
	if invalid != nil {
		return new(formulas)
	}
	n := len(f.Args)
	scalar := func(formula func(x *expr.Node, args []*expr.Node) *expr.Node) *family.Scalar {
		return family.NewScalar(n+1, func(inputs []*expr.Node) *expr.Node { return formula(inputs[n], inputs[:n:n]) })
	}
	end := func(k int) *family.Scalar {
		return scalar(func(_ *expr.Node, args []*expr.Node) *expr.Node {
			lower, upper := f.Ends(args)
			return [...]*expr.Node{lower, upper}[k]
		})
	}
	all := &formulas{
		logDensity: scalar(f.LogDensity), lowerEnd: end(0), upperEnd: end(1),
		draw: scalar(func(x *expr.Node, args []*expr.Node) *expr.Node { return f.Draw(family.OneByOne(x.Graph()), args) }),
	}
	if f.HasMass() {
		all[logCDF], all[logCCDF] = scalar(f.LogCDF), scalar(f.LogCCDF)
	}
	return all
}

func support[L Law](law L) (lower, upper float64) {
	return evaluate(law, lowerEnd, nil, 0), evaluate(law, upperEnd, nil, 0)
}

func check(law Law) error {
	f, err := law.family()
	if err != nil {
		return err
	}
	return f.Check(new(flat).part(law).args)
}
