package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/exact/grid"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
)

type checkCommand struct {
	modelFlags
	Data string `arg:"" optional:"" help:"The data, to check against the model."`
	dataOptions
	jsonFlags
}

func (*checkCommand) Help() string {
	return `It runs nothing.

Examples:

	mote check nile.mote
	mote check nile.mote nile.csv --set sx=38`
}

// An understanding is what check has to say.
type understanding struct {
	Parameters    []string `json:"parameters,omitempty"`
	Fixed         []string `json:"fixed,omitempty"`
	Derived       []string `json:"derived,omitempty"`
	States        []string `json:"states,omitempty"`
	Intermediates []string `json:"intermediates,omitempty"`
	Reports       []string `json:"reports,omitempty"`
	Observations  []string `json:"observations,omitempty"`
	Covariates    []string `json:"covariates,omitempty"`
	Layout        []string `json:"layout,omitempty"`
	Data          []string `json:"data,omitempty"`
	Plans         []plan   `json:"plans"`
}

// A plan is what a command would do with no flags.
type plan struct {
	Command string   `json:"command"`
	Method  string   `json:"method"`
	Reasons []string `json:"reasons,omitempty"`
}

// A planner returns a plan with no Command if its command does not apply.
type planner func(*problem, *lang.Model) (plan, error)

func (c *checkCommand) Run(e *env) error {
	p, err := c.loadModel(c.scoringFlags)
	if err != nil {
		return err
	}
	if c.Data != "" {
		err = p.loadData(c.Data, c.dataOptions)
	} else {
		err = e.refuse("without DATA", readingFlags("condition-on", "covariates", "covariates-time", "covariates-skip")...)
		// No choice of method depends on the values.
		steps := p.model.Phases()
		p.data = &ir.Data{Steps: steps, Columns: slices.Repeat([][]float64{make([]float64, steps)}, len(p.model.Columns))}
		if p.model.Group != "" {
			p.data.Groups = []ir.Group{{Name: p.model.Group, To: steps}}
		}
		p.program.Arranged = p.data
	}
	if err != nil {
		return err
	}
	model, err := p.compile(lang.Auto)
	if err != nil {
		return err
	}
	u := understand(p)
	for _, planOf := range []planner{planFit, planMaximum, planSmooth, planFilter} {
		planned, err := planOf(p, model)
		if err != nil {
			return err
		}
		if planned.Command != "" {
			u.Plans = append(u.Plans, planned)
		}
	}
	if c.JSON {
		return runfolder.WriteJSON(e.stdout, u)
	}
	u.show(e.stdout)
	return nil
}

func understand(p *problem) (u understanding) {
	m := p.model
	shown := func(name string, own bool) string {
		if own {
			return ir.OwnName(name, m.Group)
		}
		return name
	}
	for _, parameter := range m.Parameters {
		if !parameter.Hidden {
			u.Parameters = append(u.Parameters, definition(shown(parameter.Name, parameter.Own), ir.Timeline{Later: &parameter.Prior}))
		}
	}
	for _, fixed := range m.Fixed {
		u.Fixed = append(u.Fixed, fmt.Sprintf("%s = %v", shown(fixed.Name, fixed.Own), expr.Eval(fixed.Value, func(*expr.Node) float64 { return math.NaN() })))
	}
	for _, derived := range m.Derived {
		u.Derived = append(u.Derived, shown(derived.Name, derived.Own))
	}
	for _, state := range m.States {
		u.States = append(u.States, definition(state.Name, state.Timeline))
	}
	for _, intermediate := range m.Intermediates {
		u.Intermediates = append(u.Intermediates, intermediate.Name)
	}
	for _, report := range m.Reports.Values {
		u.Reports = append(u.Reports, shown(report.Name, m.Group != ""))
	}
	for _, observation := range m.Observations {
		u.Observations = append(u.Observations, definition(m.Columns[observation.Column].Name, observation.Timeline))
	}
	for _, column := range m.Given() {
		if !column.Observed {
			u.Covariates = append(u.Covariates, describeCovariate(m, column))
		}
	}
	u.Layout = describeLayout(m)
	if p.table != nil {
		u.Data = describeData(p)
	}
	return u
}

// definition says how a name gets its values, and on which lines.
func definition(name string, timeline ir.Timeline) string {
	var parts []string
	statements := append(slices.Clone(timeline.Early), timeline.Later)
	for _, s := range statements {
		switch {
		case s == nil:
			parts = append(parts, "absent")
		case s.Law == nil:
			parts = append(parts, fmt.Sprintf("computed (line %d)", s.Span.Line()))
		default:
			parts = append(parts, fmt.Sprintf("%s (line %d)", s.Law.Family.Name, s.Span.Line()))
		}
	}
	return name + ": " + strings.Join(slices.Compact(parts), ", then ")
}

func describeData(p *problem) []string {
	extent := fmt.Sprintf("%s: %s", p.dataFile.name, phrase.Count(p.table.Steps, "row"))
	if p.data.Groups != nil {
		extent += describeGroups(p.table.Groups)
	} else if times := p.times; times.Labels != nil {
		extent += phrase.Printable(fmt.Sprintf(", %s %s to %s", cmp.Or(times.Name, "time"), p.table.Labels[0], times.Labels[len(times.Labels)-1]))
	}
	lines := []string{extent}
	for k, column := range p.model.Given() {
		values := p.table.Columns[k]
		if own := p.data.Covariates; own != nil && own.Columns[k] != nil {
			values = own.Columns[k]
		}
		present := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
		line := column.Name + ": all missing"
		if len(present) > 0 {
			line = fmt.Sprintf("%s: from %v to %v, %d missing", column.Name, slices.Min(present), slices.Max(present), len(values)-len(present))
		}
		lines = append(lines, line)
	}
	return slices.Concat(lines, []string{describeScored(p.tally.Scored) + "."}, p.notes())
}

func (u understanding) show(w io.Writer) {
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(w, "%s\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	section("Parameters", u.Parameters)
	section("Fixed", u.Fixed)
	section("Functions of the parameters", u.Derived)
	section("States", u.States)
	section("Functions of the states", u.Intermediates)
	section("Functions of the whole path", u.Reports)
	section("Observations", u.Observations)
	section("Covariates", u.Covariates)
	section("Layout", u.Layout)
	section("Data", u.Data)
	for _, planned := range u.Plans {
		fmt.Fprintln(w)
		section("mote "+planned.Command, append([]string{"Method: " + planned.Method + "."}, planned.Reasons...))
	}
}

// gridNotes tells of a method that only a run can settle on.
func gridNotes(model *lang.Model) []string {
	posterior, err := whiten.Of(model)
	if err != nil || posterior.Shape != whiten.HeavyTailed || !grid.Takes(model) {
		return nil
	}
	return []string{"The model has one state and heavy tails, so a run first tries to integrate that on a grid."}
}
