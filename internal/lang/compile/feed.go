package compile

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/sys/sealed"
	"github.com/mote/mote/ssm"
)

// A Feed is a model whose data arrive one row at a time. It is an ssm.Model and
// an ssm.Feeder, and keeps only the rows that are still to be read.
type Feed struct {
	model   *seriesModel
	checker *ir.Checker
	// width is the number of Columns.
	rows, width int
	// time is the last row's, and full is room for a row with its clock.
	time  float64
	full  []float64
	tally ir.Tally
}

// NewFeed compiles a model with no unknown parameters. place is as in ir.Data.
func NewFeed(model *ir.Model, place func(row, column int) string, options Options) (*Feed, error) {
	if model.Group != "" || model.Step > 0 || model.Start != nil {
		return nil, errors.New("a stream takes one series with one step for each row, " +
			"so the model can have no group, step or start line: give the data as a whole")
	}
	if len(model.Parameters) > 0 {
		return nil, fmt.Errorf("a stream needs a value for every parameter, and has none for %s", model.Parameters[0].Name)
	}
	f := &Feed{checker: model.NewChecker(place)}
	data := &ir.Data{Recent: f.checker.Reach(), Place: place}
	for range model.Columns {
		data.Columns = append(data.Columns, slices.Repeat([]float64{math.NaN()}, 1+data.Recent))
	}
	err := model.Check(data) // of no rows
	data.Steps = ssm.Endless
	if err == nil {
		f.model, err = newSeriesModel(model, data, factsOf(data), options)
	}
	if err == nil {
		f.width = len(f.Columns())
	}
	return f, err
}

// Steps implements ssm.Model: it is ssm.Endless.
func (f *Feed) Steps() int { return f.model.Steps() }

// Shape implements ssm.Model.
func (f *Feed) Shape() ssm.Shape { return f.model.Shape() }

// Batch implements ssm.Model.
func (f *Feed) Batch(lanes int) ssm.Batch[float64] { return f.model.Batch(lanes) }

// Exact implements exact.Solvable.
func (f *Feed) Exact() (*exact.Solver, error) { return f.model.solver() }

// Columns implements ssm.Feeder. The last is "time" if the model reads that, or dt.
func (f *Feed) Columns() (names []string) {
	for _, column := range f.model.ir.Given() {
		names = append(names, column.Name)
	}
	if f.model.ir.Timed() {
		names = append(names, "time")
	}
	return names
}

// Feed implements ssm.Feeder.
func (f *Feed) Feed(row []float64) error {
	data := f.model.data
	if len(row) != f.width {
		return fmt.Errorf("row %d has %d values, and the model reads %q", f.rows+1, len(row), f.Columns())
	}
	row, time, err := f.model.ir.ArrangeRow(f.full[:0], row, f.rows, f.time)
	if err != nil {
		return err
	}
	if err := f.checker.Next(row); err != nil {
		f.resumeChecks()
		return err
	}
	for k, value := range row {
		data.Columns[k][data.Row(f.rows)] = value
	}
	for _, o := range f.model.ir.Counted() {
		f.tally.Add(o.At(f.rows), row[o.Column], f.rows)
	}
	f.rows, f.time, f.full = f.rows+1, time, row
	return nil
}

// ObservationsUsed implements ssm.ObservationCounter, for the rows so far.
func (f *Feed) ObservationsUsed() int { return f.tally.Scored }

// Tally counts the observations in the rows so far.
func (f *Feed) Tally() ir.Tally { return f.tally }

func (f *Feed) resumeChecks() {
	f.checker = f.model.ir.NewChecker(f.model.data.Place)
	f.checker.Resume(f.model.data, f.rows)
}

func feedKind() sealed.Kind { return sealed.Kind{Name: "mote feed", Version: 1} }

type savedFeed struct {
	Model   uint64
	Rows    int
	Time    float64
	Columns [][]float64
	Tally   ir.Tally
}

// fingerprint tells apart models that compute different things.
func (f *Feed) fingerprint() uint64 {
	hash, numbers := fnv.New64a(), map[*expr.Node]int{}
	fmt.Fprint(hash, f.Columns(), f.model.proposal)
	roots := f.model.ir.Expressions()
	for t := range f.model.phases {
		roots = append(roots, slices.DeleteFunc(f.model.terms(t), func(term *expr.Node) bool { return term == nil })...)
	}
	// Saved streams fix this text. The tests for a singular covariance are no part of it.
	var number func(n *expr.Node) int
	number = func(n *expr.Node) int {
		n = ir.Regular(n)
		if k, known := numbers[n]; known {
			return k
		}
		args := make([]int, len(n.Args))
		for k, arg := range n.Args {
			args[k] = number(arg)
		}
		numbers[n] = len(numbers)
		fmt.Fprintln(hash, savedOp(n), n.Value, n.Index, n.Lag)
		for _, arg := range args {
			fmt.Fprintln(hash, arg)
		}
		return numbers[n]
	}
	for _, root := range roots {
		number(root)
	}
	return hash.Sum64()
}

// savedOp numbers the operations from 8, however many kinds of leaf come before them.
func savedOp(n *expr.Node) expr.Op {
	if n.IsLeaf() {
		return n.Op
	}
	return n.Op - expr.Add + 8
}

// MarshalBinary implements ssm.Feeder.
func (f *Feed) MarshalBinary() ([]byte, error) {
	return sealed.Encode(feedKind(), savedFeed{f.fingerprint(), f.rows, f.time, f.model.data.Columns, f.tally})
}

// UnmarshalBinary implements ssm.Feeder, for a Feed that has had no row.
func (f *Feed) UnmarshalBinary(data []byte) error {
	saved, err := sealed.Decode[savedFeed](feedKind(), data)
	switch {
	case err != nil:
		return err
	case f.rows > 0:
		return errors.New("the model has already been given rows")
	case saved.Model != f.fingerprint():
		return errors.New("the stream was saved with another model, or other values of its parameters")
	}
	f.rows, f.time, f.model.data.Columns = saved.Rows, saved.Time, saved.Columns
	f.tally = saved.Tally
	f.resumeChecks()
	return nil
}
