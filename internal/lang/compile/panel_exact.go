package compile

import (
	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// findExact runs the members' exact filters one after another, if all have one.
func (p *panelModel) findExact() (*exact.Solver, error) {
	whole := &exact.Solver{Model: p}
	for _, member := range p.members {
		solver, err := member.model.solver()
		if err != nil {
			return nil, err
		}
		whole.Name, whole.Reason, whole.Kept = solver.Name+" for each group", solver.Reason, max(whole.Kept, solver.Kept)
	}
	whole.New = func(of ssm.Batch[float64]) exact.Recursion {
		r := &panelRecursion{panelBatch: panelOf(of)}
		for g := range r.members {
			solver, _ := r.members[g].model.solver()
			r.each = append(r.each, solver.New(r.workerFor(&r.members[g]).batch))
		}
		return r
	}
	return whole, nil
}

func panelOf(b ssm.Batch[float64]) *panelBatch {
	if withDensity, ok := b.(*densityPanel); ok {
		return withDensity.panelBatch
	}
	return b.(*panelBatch)
}

// A panelRecursion is an exact.Recursion with one of its own for each member.
type panelRecursion struct {
	*panelBatch
	each []exact.Recursion
	// last is the one that was used last.
	last int
}

// open returns a member's recursion, ready to read its data.
func (r *panelRecursion) open(g int) (exact.Recursion, *member) {
	r.last = g
	r.workerFor(&r.members[g])
	return r.each[g], &r.members[g]
}

func (r *panelRecursion) Remember(memory exact.Memory) {
	for _, recursion := range r.each {
		recursion.Remember(memory)
	}
}

func (r *panelRecursion) Step(t int, logLikelihood []float64) {
	recursion, m := r.open(int(r.memberAt[t]))
	recursion.Step(t-m.From, logLikelihood)
}

func (r *panelRecursion) Carried() []float64 { return r.each[r.last].Carried() }

func (r *panelRecursion) Filtered(t, lane int) exact.Law {
	recursion, m := r.open(int(r.memberAt[t]))
	return recursion.Filtered(t-m.From, lane)
}

func (r *panelRecursion) Smoothed(visit func(t int, law exact.Law)) {
	for g := len(r.each) - 1; g >= 0; g-- {
		recursion, m := r.open(g)
		recursion.Smoothed(func(t int, law exact.Law) { visit(m.From+t, law) })
	}
}

func (r *panelRecursion) DrawPaths(path ssm.States[float64], rng *random.Stream) {
	for g := range r.each {
		recursion, m := r.open(g)
		recursion.DrawPaths(r.within(path, m), rng)
	}
}
