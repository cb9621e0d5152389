package family

import (
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// Noise gives a formula its standard random values, a new one at each call.
type Noise struct {
	Normal, Uniform func() *expr.Node
	oneByOne        bool
}

// OneByOne returns the noise for code that draws a value at a time, to which
// attempts on the vector kernels are of no use.
func OneByOne(graph *expr.Graph) Noise {
	standard := func(name string, draw func(*random.Stream) float64) func() *expr.Node {
		return func() *expr.Node {
			return graph.Draw(expr.Function{Name: name, Draw: func(rng *random.Stream, _ []float64) float64 { return draw(rng) }})
		}
	}
	return Noise{standard("Normal", (*random.Stream).Normal), standard("Uniform", (*random.Stream).Uniform), true}
}

// reject draws by a rejection method. Its first attempt is part of the model's
// vector code, and is NaN where it fails. There f takes over, whose Name is that
// of its Draw in this package, for generated code to call.
func (noise Noise) reject(first *expr.Node, f expr.Function, args ...*expr.Node) *expr.Node {
	if noise.oneByOne {
		return first.Graph().Draw(f, args...)
	}
	return first.Graph().Redraw(first, f, args...)
}
