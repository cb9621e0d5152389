package chains

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/sampling"
)

func (r *runner) checkpoint() error {
	if r.options.Checkpoint == nil {
		return nil
	}
	state, began := &sampling.Checkpoint{Counters: r.Counters}, time.Now()
	state.Tests = slices.Clip(state.Tests)
	for _, u := range r.units {
		groups, err := u.save()
		if err != nil {
			return err
		}
		state.Groups = append(state.Groups, groups...)
	}
	err := r.options.Checkpoint(state)
	r.nextSave = NextCheckpoint(began, r.options.CheckpointEvery)
	return err
}

// NextCheckpoint returns when a checkpoint is due, given when the one that has
// just been written began. Unless every is zero, slow ones are spaced so that
// they take a small share of the time.
func NextCheckpoint(began time.Time, every time.Duration) time.Time {
	const workPerSave = 50
	if every > 0 {
		every = max(every, workPerSave*time.Since(began))
	}
	return time.Now().Add(every)
}

func (u *unit) save() (groups []sampling.Group, err error) {
	chains := make([]sampling.Chain, u.chains)
	for lane, record := range u.records {
		chains[lane] = sampling.Chain{Record: snapshot(record), Stays: bylane.Append(nil, u.stays, lane, u.lanes)}
	}
	if u.tracker != nil {
		for lane, tracked := range u.tracker.Export()[:u.chains] {
			chains[lane].Tracker = tracked
		}
	}
	saved, err := u.saveSampler()
	if err != nil {
		return nil, err
	}
	for members := range slices.Chunk(chains, GroupSize) {
		g := len(groups)
		groups = append(groups, sampling.Group{FirstChain: u.first + g*GroupSize, Sampler: saved[g], Chains: members})
	}
	return groups, nil
}

// saveSampler returns each group's state after the last whole iteration.
func (u *unit) saveSampler() (groups [][]byte, err error) {
	if u.aside != nil {
		return u.aside, nil
	}
	for g := range (u.chains + GroupSize - 1) / GroupSize {
		var saved bytes.Buffer
		if err := u.sampler.Save(g, gob.NewEncoder(&saved)); err != nil {
			return nil, err
		}
		groups = append(groups, saved.Bytes())
	}
	return groups, nil
}

// setAside keeps the sampler's state, if a checkpoint could come to need it.
func (u *unit) setAside() (err error) {
	if u.run.options.Checkpoint != nil {
		u.aside, err = u.saveSampler()
	}
	return err
}

// snapshot returns a record that later draws, in either, leave alone.
func snapshot(r sampling.Record) sampling.Record {
	copied := sampling.Record{Final: slices.Clone(r.Final)}
	for _, draws := range r.Parameters {
		copied.Parameters = append(copied.Parameters, slices.Clip(draws))
	}
	return copied
}

var errForeignState = errors.New("it is damaged or belongs to another run")

func (r *runner) restore(state *sampling.Checkpoint) error {
	if err := r.load(state); err != nil {
		return fmt.Errorf("the saved state cannot be resumed: %w", err)
	}
	return nil
}

func (r *runner) load(state *sampling.Checkpoint) error {
	if state.Warmed < 0 || state.Warmed > r.warmup || state.Drawn < 0 || state.Drawn > 0 && state.Warmed < r.warmup {
		return errForeignState
	}
	if !Reaches(r.options, state.Counters) {
		return errors.New("a run with these options might have stopped before it")
	}
	if state.DrawsOnly && state.Drawn != r.options.Draws {
		return errors.New("it holds only draws, and no samplers to make more")
	}
	r.Counters = state.Counters
	r.Tests, r.nextTest = retrace(state.Counters, r.options)
	groups := state.Groups
	for _, u := range r.units {
		count := (u.chains + GroupSize - 1) / GroupSize
		if len(groups) < count {
			return errForeignState
		}
		if err := u.load(groups[:count], state.DrawsOnly); err != nil {
			return err
		}
		if state.Release {
			for _, group := range groups[:count] {
				clear(group.Chains)
			}
		}
		groups = groups[count:]
	}
	if len(groups) > 0 {
		return errForeignState
	}
	return nil
}

func (u *unit) load(groups []sampling.Group, drawsOnly bool) error {
	var tracked []sampling.StateSums
	for g, group := range groups {
		if group.FirstChain != u.first+g*GroupSize || len(group.Chains) != min(u.chains-g*GroupSize, GroupSize) {
			return errForeignState
		}
		if !drawsOnly {
			if err := u.sampler.Load(g, gob.NewDecoder(bytes.NewReader(group.Sampler))); err != nil {
				return err
			}
		}
		for _, chain := range group.Chains {
			if !u.fits(chain) {
				return errForeignState
			}
			lane := len(tracked)
			u.records[lane] = snapshot(chain.Record)
			bylane.Set(u.stays, lane, u.lanes, chain.Stays)
			tracked = append(tracked, chain.Tracker)
		}
	}
	if u.tracker == nil {
		return nil
	}
	return u.tracker.Import(tracked)
}

func (u *unit) fits(chain sampling.Chain) bool {
	r := u.run
	return len(chain.Stays) == len(u.stays)/u.lanes &&
		len(chain.Final) == r.Drawn/r.finalSpacing(r.Drawn)*r.finalWidth() &&
		(u.tracker == nil || chain.Tracker.Draws == r.Drawn) &&
		len(chain.Parameters) == len(r.method.Parameters) &&
		!slices.ContainsFunc(chain.Parameters, func(draws []float64) bool { return len(draws) != r.Drawn })
}
