package smc

import (
	"context"
	"slices"
)

// Finish takes the remaining steps, and keeps no reports.
func (f *Filter[S]) Finish(ctx context.Context) error {
	return f.Each(ctx, func() error { return nil })
}

// Each takes the remaining steps, and calls visit after each.
func (f *Filter[S]) Each(ctx context.Context, visit func() error) error {
	for f.time < f.steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := f.Step(); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

// A History is what Run saw.
type History struct {
	// Reports holds a row of one report per lane for each step.
	Reports []Report
	// Ancestors holds what Filter.Ancestors was after each step, if kept.
	Ancestors [][]int
}

// Run takes the remaining steps. After an error it returns the steps before it.
func (f *Filter[S]) Run(ctx context.Context) (History, error) {
	var history History
	err := f.Each(ctx, func() error {
		for _, c := range f.chains {
			history.Reports = append(history.Reports, c.Report)
		}
		if f.options.Keep&Ancestors != 0 {
			history.Ancestors = append(history.Ancestors, slices.Clone(f.Ancestors()))
		}
		return nil
	})
	return history, err
}

// TraceBack returns the position at each time of the ancestor of a particle of
// the last step, b_t = a_{t+1}[b_{t+1}], from kept Ancestors.
func (h History) TraceBack(position int) []int {
	line := make([]int, len(h.Ancestors))
	for t, ancestors := range slices.Backward(h.Ancestors) {
		line[t] = position
		if ancestors != nil {
			position = ancestors[position]
		}
	}
	return line
}
