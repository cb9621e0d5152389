package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mote/mote/data"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/lang"
)

// loadCovariates gives the problem that many rows with nothing observed. Zero
// steps are as many as the file of covariates has, and zero groups are its groups, if any.
func (p *problem) loadCovariates(flags covariateFlags, steps, groups int) error {
	covariates := p.covariateColumns()
	if err := flags.check(p.model, covariates, steps, groups); err != nil {
		return err
	}
	columns, options := lang.Data{}, lang.Options{Steps: steps * max(groups, 1)}
	if flags.Covariates != "" {
		if err := p.readTable(flags.Covariates, flags.columnFlags, covariates, false); err != nil {
			return err
		}
		if steps > p.table.Steps {
			return usagef("%s has %d rows, too few for --steps %d", flags.Covariates, p.table.Steps, steps)
		}
		options = p.tableOptions(covariates)
		options.Steps = cmp.Or(steps, p.table.Steps)
		options.Times = options.Times[:min(options.Steps, len(options.Times))]
		for name, values := range p.table.Data() {
			columns[name] = values[:options.Steps]
		}
	}
	// Each column is held as data, as simulated and as a path.
	const bytesPerValue = 3 * 8
	values := float64(options.Steps) * float64(len(p.model.Columns)+len(p.model.States)+len(p.model.Intermediates))
	if err := resources.Holds(bytesPerValue*values, fmt.Sprintf("a series of %d steps", options.Steps)); err != nil {
		return err
	}
	if flags.Covariates == "" {
		flags.layOut(&options, steps, groups, p.model)
	}
	return p.bind(columns, options)
}

func (f covariateFlags) check(model *ir.Model, covariates []ir.Column, steps, groups int) error {
	panel, file := model.Group != "", f.Covariates != ""
	switch rows := steps * max(groups, 1); {
	case rows > data.MaxRows:
		return usagef("--steps asks for %d rows, and the limit is %d", rows, data.MaxRows)
	case len(covariates) == 0 && !panel && !model.Timed() && file:
		return usagef("--covariates does not apply: the model declares no data")
	case len(covariates) > 0 && !file:
		return usagef("the model reads the covariate %s: give its values with --covariates FILE", covariates[0].Name)
	case !file && f.given():
		return usagef("--column, --time and the other flags on how a file is read do not apply without --covariates FILE")
	case groups != 0 && !panel:
		return usagef("--groups does not apply: the model has no group line")
	case f.Spacing != 0 && !model.Timed():
		return errNoSpacing
	case file && (groups != 0 || f.Spacing != 0 || panel && steps != 0):
		return usagef("the rows of --covariates give the times and the groups: leave out --spacing, --groups and, for a panel, --steps")
	case !file && steps == 0:
		return usagef("say how many time steps with --steps")
	case !file && panel && groups == 0:
		return usagef("the model is a panel: say how many groups with --groups, or name each row's %s in --covariates FILE", model.Group)
	}
	return checkSpacing(f.Spacing)
}

var errNoSpacing = usagef("--spacing does not apply: the model has no step, and reads neither dt nor time")

// checkSpacing lets 0 pass, which is the flag when it is not given.
func checkSpacing(spacing float64) error {
	if !(spacing >= 0 && spacing < math.Inf(1)) {
		return usagef("--spacing is %v; it must be a positive number", spacing)
	}
	return nil
}

// layOut divides rows into numbered groups of that many steps, at even times after the start.
func (f covariateFlags) layOut(options *lang.Options, steps, groups int, model *ir.Model) {
	for g := range groups {
		options.Groups = append(options.Groups, slices.Repeat([]string{strconv.Itoa(g + 1)}, steps)...)
	}
	start := 0.
	if model.Start != nil {
		start = model.Start.Time
	}
	for row := 0; model.Timed() && row < options.Steps; row++ {
		options.Times = append(options.Times, start+float64(float64(row%steps+1)*cmp.Or(f.Spacing, 1)))
	}
}
