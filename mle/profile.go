package mle

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/summary"
)

// An Over asks for the profile of a parameter. Without Values, they are chosen to span its interval.
type Over struct {
	Name   string
	Values []float64
}

// A Profile is the highest log-likelihood at each of some values of one parameter.
type Profile struct {
	Name string `json:"-"`
	// Lower and Upper bound the 95% interval, in which the profile is within Cutoff of its Peak. An end is NaN
	// if the profile does not fall that far. Monte Carlo error raises the Cutoff above 1.92.
	Lower  summary.Number `json:"lower"`
	Upper  summary.Number `json:"upper"`
	Peak   summary.Number `json:"peak"`
	Cutoff summary.Number `json:"cutoff"`

	// The rest have an element for each point, in the order of its value.
	Values           summary.Numbers `json:"value"`
	LogLikelihoods   summary.Numbers `json:"log_likelihood"`
	LogLikelihoodSEs summary.Numbers `json:"log_likelihood_se"`
	// Smoothed is the curve that the interval is read from.
	Smoothed summary.Numbers `json:"smoothed"`
	// Estimates has a value for each of the result's Names.
	Estimates [][]float64 `json:"-"`
}

func profile[S any](r *Result, l *ledger.Ledger, p *maximum.Problem[S], found *maximum.Found, overs []Over) error {
	var asked []maximum.Over
	for _, over := range overs {
		asked = append(asked, maximum.Over(over))
	}
	curves, err := p.Profiles(l, found, asked)
	for k, curve := range curves {
		r.Profiles = append(r.Profiles, describeCurve(p, found, curve, overs[k].Name))
		judgeProfile(r, r.Profiles[k], curve, found.Score)
	}
	return err
}

func describeCurve[S any](p *maximum.Problem[S], found *maximum.Found, c *maximum.Curve, name string) Profile {
	value := func(at float64) summary.Number { return summary.Number(p.Value(c.Row, at)) }
	profile := Profile{Name: name, Lower: value(c.Lower), Upper: value(c.Upper), Peak: summary.Number(c.Peak), Cutoff: summary.Number(c.Cutoff)}
	order := slices.All(c.Points)
	if value(0) > value(1) { // as under an upper bound alone
		order, profile.Lower, profile.Upper = slices.Backward(c.Points), profile.Upper, profile.Lower
	}
	for k, point := range order {
		profile.Values = append(profile.Values, p.Value(c.Row, point.At))
		profile.LogLikelihoods = append(profile.LogLikelihoods, point.Height)
		profile.LogLikelihoodSEs = append(profile.LogLikelihoodSEs, point.SE)
		profile.Smoothed = append(profile.Smoothed, c.Smoothed[k])
		profile.Estimates = append(profile.Estimates, report(p, found, point.X))
	}
	return profile
}

func judgeProfile(r *Result, profile Profile, c *maximum.Curve, best maximum.Score) {
	name, margin := profile.Name, 0.01
	if r.Method != Exact {
		margin = 0.5 + 2*best.Noise
	}
	if c.Peak > best.Value+margin {
		r.object(fmt.Sprintf("The profile of %s rises %.2f above the estimate, which is therefore not the maximum. Try more starts.",
			name, c.Peak-best.Value))
	}
	if c.Peak < best.Value-margin || !slices.ContainsFunc(c.Smoothed, func(height float64) bool { return height >= c.Peak-c.Cutoff }) {
		r.object(fmt.Sprintf("The profile of %s stays below the maximum, so it gives no interval. Its values must span the estimate.", name))
	}
	// One unsettled point among noisy ones is only another error, which the interval allows for.
	unsettled := slices.DeleteFunc(slices.Clone(c.Points), func(point maximum.Point) bool {
		return point.Settled || point.Height < c.Peak-4*c.Cutoff
	})
	if len(unsettled) > 1 || len(unsettled) == 1 && r.Method == Exact {
		r.object(fmt.Sprintf("The search did not settle at %d points of the profile of %s, so its interval may be too narrow.", len(unsettled), name))
	}
	const endless = "The interval of %s has no %s end: its profile has not fallen enough by %.4g."
	if math.IsNaN(float64(profile.Lower)) {
		r.warn(fmt.Sprintf(endless, name, "lower", profile.Values[0]))
	}
	if math.IsNaN(float64(profile.Upper)) {
		r.warn(fmt.Sprintf(endless, name, "upper", profile.Values[len(profile.Values)-1]))
	}
}
