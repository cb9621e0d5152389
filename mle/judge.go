package mle

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/internal/sys/phrase"
)

// Agreeing counts the starts that came to the maximum.
func (r *Result) Agreeing() (count int) {
	for _, start := range r.Starts {
		if start.Agrees {
			count++
		}
	}
	return count
}

func (r *Result) object(problem string) { r.Problems = append(r.Problems, problem) }
func (r *Result) warn(warning string)   { r.Warnings = append(r.Warnings, warning) }

// judge applies the rule of convergence.
func judge[S any](r *Result, p *maximum.Problem[S], found *maximum.Found) {
	// Beyond this sd in any series, the mean of a few filters is far too low, and so is its error.
	const mostNoise = 3
	switch agreeing, all := r.Agreeing(), len(r.Starts); {
	case all == 1:
		r.warn("There was only one start, so nothing shows that this maximum is the highest.")
	case agreeing > 1 && found.Read != nil && !slices.ContainsFunc(found.Read, p.StartsApart):
		r.warn("Every start began at the values given, so nothing shows that this maximum is the highest.")
	case agreeing == 1:
		r.object(fmt.Sprintf("Only one of %d starts came this high, so more starts may come higher.", all))
	case 2*agreeing < all:
		r.warn(fmt.Sprintf("Only %d of %d starts came this high. The likelihood may have several maxima, and more starts may find a higher one.",
			agreeing, all))
	}
	if !found.Settled {
		r.object("The search did not settle: the likelihood may rise without bound, or be too rough or too far from a quadratic at its top.")
	}
	if slices.ContainsFunc(found.Score.Terms, func(term maximum.Score) bool { return !(term.Noise <= mostNoise) }) {
		r.object(fmt.Sprintf("With %d particles the log-likelihood is too noisy to be judged. Give more, or a model that suits every observation.",
			found.Particles))
	}
	unread := slices.DeleteFunc(ascent.Rows(p.Dimension), func(row int) bool { return slices.Contains(found.Read, row) })
	if len(unread) > 0 {
		r.warn("There is no estimate of " + listed(p, unread) + ", on which the likelihood does not depend. Priors play no part in it.")
	}
	if found.Edge != nil {
		doubt := ""
		if r.Method != Exact {
			doubt = " Monte Carlo error hides whether the maximum is at that edge or a little inside it."
		}
		r.warn("The likelihood is nearly as high at an edge of the range of " + listed(p, found.Edge) +
			", so that has no standard error, and any others take it as known: see a profile." + doubt)
	}
	var flat []int
	for k, row := range found.Inside {
		if found.Quadratic.Flat[k] {
			flat = append(flat, row)
		}
	}
	if flat != nil {
		r.object("The data do not determine " + listed(p, flat) + ": the likelihood is flat, or has a step, in some direction there.")
	}
}

// listed names the first few of some rows.
func listed[S any](p *maximum.Problem[S], rows []int) string {
	const most = 8
	var names []string
	for _, row := range rows[:min(len(rows), most)] {
		names = append(names, p.NameOf(row))
	}
	if len(rows) > most {
		names = append(names, fmt.Sprint(len(rows)-most, " more"))
	}
	return phrase.List(slices.Compact(names))
}
