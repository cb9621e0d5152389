package smc

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// checkTree compares a filter's tree with all of its ancestors and states.
func checkTree(t *testing.T, filter *Filter[float64], history History, states [][]float64) {
	options := filter.options
	path := ssm.NewStates[float64](1, len(states)*options.Lanes)
	for lane := range options.Lanes {
		seen, widths := map[[2]int]bool{}, make([]int, len(states))
		for position := lane; position < len(states[0]); position += options.Lanes {
			want := make([]float64, len(states))
			for time, ancestor := range history.TraceBack(position) {
				if want[time] = states[time][ancestor]; !seen[[2]int{time, ancestor}] {
					seen[[2]int{time, ancestor}] = true
					widths[time]++
				}
			}
			if options.Keep&Paths != 0 {
				modeltest.OK(t, filter.TraceBack(path, []int{position}))
				if !slices.Equal(modeltest.Lane(path.Column(0), lane, options.Lanes), want) {
					t.Fatalf("%+v: the path of position %d differs after %d steps", options, position, len(states))
				}
			}
		}
		if got := filter.DistinctAncestors(lane); !slices.Equal(got, widths) {
			t.Fatalf("%+v: lane %d has the widths %v, not %v", options, lane, got, widths)
		}
	}
}

func TestThePrunedTreeMatchesAllAncestors(t *testing.T) {
	const steps = 900
	for _, options := range []Options{{Particles: 203, Lanes: 1}, {Particles: 21, Lanes: 8}} {
		for _, options.Keep = range []Memory{Lineages, Paths} {
			filter := newFilter(t, modeltest.NewLinearGaussian(steps, false), options)
			modeltest.OK(t, filter.Finish(t.Context()))
			filter.Restart(random.Key{Seed: 1})
			var history History
			var states [][]float64
			prunings, nodes := 0, 0
			modeltest.OK(t, filter.Each(t.Context(), func() error {
				history.Ancestors = append(history.Ancestors, slices.Clone(filter.Ancestors()))
				states = append(states, slices.Clone(filter.States().Column(0)))
				pruned := len(filter.tree.parents) < nodes
				if nodes = len(filter.tree.parents); pruned {
					prunings++
				}
				if pruned || filter.Time() <= 2 || filter.Time() == steps {
					checkTree(t, filter, history, states)
				}
				return nil
			}))
			if prunings < 2 {
				t.Errorf("%+v: the tree was pruned %d times", options, prunings)
			}
		}
	}
}

// Weighted by Z-hat, a drawn path has exactly the posterior's law.
func TestDrawnPathsFollowThePosterior(t *testing.T) {
	checks, model := modeltest.NewChecks(t), modeltest.NewTwoState(3, true)
	pi, z := model.Posterior()
	for _, lanes := range layouts {
		filter := newFilter(t, model, Options{Particles: 3, Lanes: lanes, Trigger: WhenESSBelow(0.8), Keep: Paths})
		path, shares := ssm.NewStates[float64](1, 3*lanes), make([][]float64, len(pi))
		eachRun(t, filter, modeltest.Draws(40_000), 1, func(lane int) {
			if lane == 0 {
				modeltest.OK(t, filter.DrawPaths(path))
			}
			for code := range shares {
				shares[code] = append(shares[code], 0)
			}
			share := shares[modeltest.Code(path, lane, lanes)]
			share[len(share)-1] = math.Exp(filter.LogLikelihood(lane)) / z
		})
		for code, share := range shares {
			checks.Mean(fmt.Sprintf("path %03b, %d lanes", code, lanes), share, pi[code])
		}
	}
}

func TestTracingWhatIsNotThereIsRefused(t *testing.T) {
	model, path := modeltest.NewTwoState(3, false), ssm.NewStates[float64](1, 3)
	kept := finished(t, model, Options{Particles: 3, Keep: Paths})
	for what, err := range map[string]error{
		"a filter that keeps no paths": finished(t, model, Options{Particles: 3, Keep: Lineages}).DrawPaths(path),
		"a filter before its start":    newFilter(t, model, Options{Particles: 3, Keep: Paths}).DrawPaths(path),
		"a short path":                 kept.DrawPaths(path.Slice(0, 2)),
		"a position out of range":      kept.TraceBack(path, []int{3}),
	} {
		if err == nil {
			t.Errorf("%s was not refused", what)
		}
	}
}
