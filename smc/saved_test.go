package smc

import (
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

func TestARestoredFilterContinuesBitForBit(t *testing.T) {
	lg := modeltest.NewLinearGaussian(4, false)
	for _, options := range []Options{{Particles: 101, Keep: Paths}, {Particles: 5, Lanes: 8, Resampling: Multinomial}, {Particles: leastInParts}} {
		for _, model := range []ssm.Model[float64]{lg, withLookAhead(lg, 1)} {
			options.Seed = 1
			unbroken, broken := finished(t, model, options), newFilter(t, model, options)
			for range lg.Steps() {
				saved, err := broken.MarshalBinary()
				modeltest.OK(t, err)
				options.Seed++
				broken = newFilter(t, model, options)
				modeltest.OK(t, broken.UnmarshalBinary(saved))
				modeltest.OK(t, broken.Step())
			}
			if !slices.Equal(outcome(broken, 0), outcome(unbroken, 0)) || !slices.Equal(broken.DistinctAncestors(0), unbroken.DistinctAncestors(0)) {
				t.Errorf("%T, %+v: the results differ", model, options)
			}
		}
	}
}

func TestUnsuitableSavesAreRefused(t *testing.T) {
	lg := modeltest.NewLinearGaussian(4, false)
	saved, err := finished(t, lg, Options{Particles: 10}).MarshalBinary()
	modeltest.OK(t, err)
	changed := func(at int) []byte {
		data := slices.Clone(saved)
		data[at]++
		return data
	}
	restore := func(times, particles int, data []byte) error {
		return newFilter(t, modeltest.NewLinearGaussian(times, false), Options{Particles: particles}).UnmarshalBinary(data)
	}
	type private struct{ Shown, hidden float64 }
	_, unsaved := newFilter(t, ssm.OneByOne[private]{
		Times: 1, First: func(*random.Stream) private { return private{1, 2} },
		Next: func(_ int, x private, _ *random.Stream) private { return x }, LogPotential: func(int, private) float64 { return 0 },
	}, Options{Particles: 1}).MarshalBinary()
	for want, err := range map[string]error{
		"not a saved": restore(4, 10, nil), "format 2": restore(4, 10, changed(len(savedKind().Name))),
		"damaged": restore(4, 10, changed(len(saved)/2)), "cut short": restore(4, 10, saved[:len(saved)-1]),
		"Particles:11": restore(4, 11, saved), "after 4 steps": restore(3, 10, saved), "field hidden": unsaved,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
