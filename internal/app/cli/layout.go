package cli

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mote/mote/data"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
)

// tableOptions describe the file's rows, which hold those columns.
func (p *problem) tableOptions(columns []ir.Column) lang.Options {
	place := func(row int, name string) string { return p.table.Place(row, indexOf(columns, name)) }
	options := lang.Options{Groups: p.table.RowGroups(), Times: p.table.Times, Place: place}
	if p.model.Dated() {
		options.Offsets = p.table.Offsets()
	}
	return options
}

func indexOf(columns []ir.Column, name string) int {
	return slices.IndexFunc(columns, func(column ir.Column) bool { return column.Name == name })
}

// bind gives the program its data, and labels its steps.
func (p *problem) bind(columns lang.Data, options lang.Options) error {
	if err := p.checkDates(options.Times); err != nil {
		return err
	}
	if err := p.program.Bind(columns, options); err != nil {
		return usage(err)
	}
	p.data = p.program.Arranged
	p.times = runfolder.Times{GroupName: p.model.Group, Groups: p.data.Groups}
	if p.table != nil && (p.model.Timed() || !p.labelsRepeatT()) {
		p.times.Name, p.times.Labels = p.table.LabelName, p.table.Labels
	}
	if p.model.Timed() && (p.table == nil || p.data.Rows != nil) {
		p.labelSteps()
	}
	return nil
}

var errNoDates = usagef("the model reads the calendar or starts on a date, so each row needs a date, such as 2024-01-31; " +
	"--time names their column, in the data or, for a simulation, in --covariates FILE. " +
	"To read a column named month, weekday or yearday, declare it with data")

// checkDates keeps numbers from passing for dates, as in start 0, which is 1970.
func (p *problem) checkDates(times []float64) error {
	const year = 366
	switch start := p.model.Start; {
	case p.table == nil && start != nil && start.IsDate: // a simulation counts days from there
	case p.model.Dated() && !p.table.Dated():
		return errNoDates
	case start == nil || start.IsDate || !p.table.Dated():
	case slices.Min(times)-start.Time > slices.Max(times)-slices.Min(times)+year:
		return usage(source.Errorf(start.Span, "the times are dates, so this start is %s, long before the first row", p.table.Label(start.Time)).
			WithHint("Write the start as a date, such as start %s.", p.table.Label(math.Floor(slices.Min(times))-1)))
	}
	return nil
}

func (p *problem) labelsRepeatT() bool {
	for _, group := range p.data.Series() {
		for t := group.From; t < min(group.To, len(p.table.Labels)); t++ {
			if p.table.Labels[t] != strconv.Itoa(t-group.From+1) || p.table.LabelName != "t" {
				return false
			}
		}
	}
	return true
}

// labelSteps keeps the labels of the file's rows, and writes those of the steps between.
func (p *problem) labelSteps() {
	labels := make([]string, p.data.Steps)
	for t, time := range p.data.Times {
		switch {
		case p.table == nil && p.model.Dated():
			labels[t] = data.DateLabel(time)
		case p.table == nil || p.data.Between(t):
			labels[t] = p.table.Label(time)
		default:
			labels[t] = p.table.Labels[p.data.Rows[t]]
		}
	}
	if p.times.Labels = labels; p.table == nil {
		p.times.Name = "time"
	}
}

// stepNotes say what the model's step and start make of the file's rows.
func (p *problem) stepNotes() (notes []string) {
	if p.data == nil {
		return nil
	}
	m := p.model
	note := fmt.Sprintf("the %s are %s of the model", phrase.Count(p.table.Steps, "row"), phrase.Count(p.data.Steps, "step"))
	if m.Step > 0 {
		note = fmt.Sprintf("with a step of at most %v, %s", m.Step, note)
	}
	if m.LeadIn || m.Start != nil {
		note += "; t = 1 is " + phrase.Printable(p.times.Describe(0))
	}
	if m.LeadIn {
		note += ", where the first report's count begins"
	}
	if m.Step > 0 || m.Start != nil {
		notes = append(notes, note)
	}
	if m.LeadIn && m.Has(ir.Carry) {
		notes = append(notes, p.unevenReports()...)
	}
	return append(notes, p.covariateNotes()...)
}

func (p *problem) unevenReports() []string {
	const unevenness = 1.5
	shortest, longest := math.Inf(1), 0.
	groups := p.table.Groups
	if groups == nil {
		groups = []data.Group{{To: p.table.Steps}}
	}
	for _, group := range groups {
		for row := group.From + 1; row < group.To; row++ {
			gap := p.table.Times[row] - p.table.Times[row-1]
			shortest, longest = min(shortest, gap), max(longest, gap)
		}
	}
	if longest <= unevenness*shortest {
		return nil
	}
	return []string{fmt.Sprintf("each report counts everything since the row before, which is from %.6g to %.6g units of time; "+
		"if a report was lost, give it a row with NA", shortest, longest)}
}

// covariateNotes say which covariates are held between their times, and which interpolated.
func (p *problem) covariateNotes() (notes []string) {
	const (
		interpolated = "interpolated linearly between their times"
		forward      = "held from each of their times until the next"
		backward     = "held at each row's value over the steps that lead up to it (interpolate in place of data makes them linear)"
	)
	names := map[string][]string{}
	for k, column := range p.model.Given() {
		var how string
		switch own := p.data.Covariates; {
		case column.Observed:
		case column.Interpolated:
			how = interpolated
		case own != nil && own.Columns[k] != nil:
			how = forward
		case p.data.Rows != nil:
			how = backward
		}
		name := arrayOf(column.Name)
		names[how] = slices.Compact(append(names[how], name))
	}
	for _, how := range []string{interpolated, forward, backward} {
		if names[how] != nil {
			notes = append(notes, fmt.Sprintf("the values of %s are %s", phrase.List(names[how]), how))
		}
	}
	return notes
}

func describeLayout(m *ir.Model) (lines []string) {
	if m.Group != "" {
		lines = append(lines, fmt.Sprintf("A panel: each %s is a series of its own.", m.Group))
	}
	switch {
	case m.Step > 0:
		lines = append(lines, fmt.Sprintf("The time between rows is divided into equal steps of at most %v.", m.Step))
	case m.Uneven():
		lines = append(lines, "Each row is one step, at its own time.")
	}
	if m.Start != nil {
		lines = append(lines, fmt.Sprintf("The [1] lines hold at the time %s.", phrase.Printable(m.Start.Span.Text())))
	}
	if m.Has(ir.Carry) {
		lines = append(lines, "Accumulators start again from 0 after each row.")
	}
	for _, column := range m.Columns {
		if column.Origin == ir.CarryToReport {
			lines = append(lines, fmt.Sprintf("An accumulator starts again from 0 after each row in which %s has a value.", m.Columns[column.Of].Name))
		}
	}
	return lines
}

// describeCovariate says how a covariate gets its values between its times, if the model needs them.
func describeCovariate(m *ir.Model, column ir.Column) string {
	switch {
	case column.Interpolated:
		return column.Name + ": interpolated"
	case m.Step > 0 || m.Start != nil:
		return column.Name + ": held"
	}
	return column.Name
}

func describeGroups(groups []data.Group) string {
	var lengths []int
	for _, group := range groups {
		lengths = append(lengths, group.To-group.From)
	}
	return fmt.Sprintf(", in %s of %d to %d", phrase.Count(len(groups), "group"), slices.Min(lengths), slices.Max(lengths))
}
