package summary

import (
	"cmp"
	"math"
	"slices"
)

// The limits of the convergence rule. States get a wider R-hat because the
// largest of thousands of noisy figures is judged.
const (
	DefaultESS       = 1000
	MaxParameterRHat = 1.01
	MaxStateRHat     = 1.05
)

// Mixing is what the convergence rule reads of a parameter, or of a state at
// its worst times.
type Mixing struct {
	Name              string
	ESS, RHat         float64 // NaN counts as not converged
	ESSTime, RHatTime int     // a state's worst times, from 1; 0 for a parameter
	Exempt            bool    // constant throughout, so there is nothing to judge
}

// Mixing returns the figures by which the parameter is judged.
func (q Quantity) Mixing(name string) Mixing {
	return Mixing{Name: name, ESS: float64(q.ESSBulk), RHat: float64(q.RHat), Exempt: q.Constant}
}

// Mixing returns the lowest ESS and the highest R-hat over time.
func (s Series) Mixing(name string) Mixing {
	worst := Mixing{Name: name, ESS: math.NaN(), RHat: math.NaN(), Exempt: true}
	for t, ess := range s.ESS {
		if math.IsNaN(ess) {
			continue
		}
		if worst.Exempt || ess < worst.ESS {
			worst.ESS, worst.ESSTime = ess, t+1
		}
		rHat := math.Inf(1) // JSON turns an infinite R-hat into NaN
		if t < len(s.RHat) && !math.IsNaN(s.RHat[t]) {
			rHat = s.RHat[t]
		}
		if worst.Exempt || rHat > worst.RHat {
			worst.RHat, worst.RHatTime = rHat, t+1
		}
		worst.Exempt = false
	}
	return worst
}

// A Figure names a diagnostic.
type Figure string

// The figures that the convergence rule reads.
const (
	ESS  Figure = "ESS"
	RHat Figure = "R-hat"
	// Population is a fault of a method without chains. The Problem's Name tells of it.
	Population Figure = "population"
	// Divergences is the share of Hamiltonian trajectories that were unstable.
	Divergences Figure = "divergences"
	// PathModes says that the path has modes which the chains cannot be trusted to have found.
	PathModes Figure = "path modes"
	// UnweighedModes says that the path has more modes than a search could list or, at a Time, one that is too far and too rare to weigh.
	UnweighedModes Figure = "unweighed modes"
	// EvidenceError is the standard error of the log evidence, and EvidenceGap the distance between two estimates of it.
	EvidenceError Figure = "evidence error"
	EvidenceGap   Figure = "evidence gap"
	// NoEvidence says that the evidence was asked for and not found. The Problem's Name says why.
	NoEvidence Figure = "no evidence"
	// Unmoved is a discrete quantity of which the run hardly tried some values, though they may have mass.
	Unmoved Figure = "unmoved"
	// Extreme is a parameter whose posterior goes on beyond the range of floating point.
	Extreme Figure = "extreme"
	// Unbounded is a scale that shrank until floating point stopped it, as the likelihood has no bound.
	Unbounded Figure = "unbounded"
)

// A Problem is a figure on the wrong side of its limit.
type Problem struct {
	Name   string `json:"name"`
	Time   int    `json:"time,omitempty"` // from 1; 0 where there is none
	Figure Figure `json:"figure"`
	Value  Number `json:"value"`
	Limit  Number `json:"limit"`
}

// String says what is wrong in plain words.
func (p Problem) String() string { return Wording{}.Problem(p) }

func (p Problem) undefined() bool { return !(p.Value > 0) }

// Shortfall is roughly the factor by which the run is too short: the ESS grows, and
// R-hat - 1 falls, in proportion to the draws. It is +Inf if the figure is undefined.
func (p Problem) Shortfall() float64 {
	switch {
	case p.undefined():
		return math.Inf(1)
	case p.Figure == RHat:
		return float64((p.Value - 1) / (p.Limit - 1))
	default:
		return float64(p.Limit / p.Value)
	}
}

// A Verdict is the outcome of the convergence rule.
type Verdict struct {
	Converged bool      `json:"converged"`
	MinESS    Number    `json:"min_ess"`            // +Inf if everything is exempt, 0 if something cannot be judged
	MaxRHat   Number    `json:"max_rhat"`           // over parameters and states alike
	Problems  []Problem `json:"problems,omitempty"` // the worst first
}

// Judge applies the convergence rule: every parameter and state that is not
// exempt has an ESS of at least targetESS, and an R-hat within its limit.
func Judge(targetESS float64, parameters, states []Mixing) Verdict {
	verdict := Verdict{MinESS: Number(math.Inf(1))}
	for _, parameter := range parameters {
		verdict.include(parameter, targetESS, MaxParameterRHat)
	}
	for _, state := range states {
		verdict.include(state, targetESS, MaxStateRHat)
	}
	slices.SortStableFunc(verdict.Problems, func(a, b Problem) int { return cmp.Compare(b.Shortfall(), a.Shortfall()) })
	verdict.Converged = len(verdict.Problems) == 0
	return verdict
}

func (v *Verdict) include(m Mixing, targetESS, maxRHat float64) {
	if m.Exempt {
		return
	}
	if !(m.ESS > 0) || math.IsNaN(m.RHat) {
		v.MinESS, v.MaxRHat = 0, Number(math.Inf(1))
		v.Problems = append(v.Problems, Problem{m.Name, m.ESSTime, ESS, 0, Number(targetESS)})
		return
	}
	v.MinESS, v.MaxRHat = min(v.MinESS, Number(m.ESS)), max(v.MaxRHat, Number(m.RHat))
	if m.RHat > maxRHat {
		v.Problems = append(v.Problems, Problem{m.Name, m.RHatTime, RHat, Number(m.RHat), Number(maxRHat)})
	}
	if m.ESS < targetESS {
		v.Problems = append(v.Problems, Problem{m.Name, m.ESSTime, ESS, Number(m.ESS), Number(targetESS)})
	}
}

// Fail puts first a problem that the rule does not see.
func (v *Verdict) Fail(problem Problem) {
	v.Converged, v.Problems = false, slices.Insert(v.Problems, 0, problem)
}

// String gives the verdict as one sentence.
func (v Verdict) String() string { return Wording{}.Verdict(v) }
