package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/machine"
	"github.com/mote/mote/internal/runfolder"
	"github.com/mote/mote/internal/table"
)

// A problem is a model with its data. Every error in loading one is a usage error.
type problem struct {
	modelFile, dataFile inputFile
	model               *ir.Model
	// table is nil if no file of data was read.
	table *table.Table
	data  *ir.Data
}

type inputFile struct {
	name    string
	content []byte
}

func readInput(role, name string) (inputFile, error) {
	content, err := readBounded(name)
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read the %s %s: %w", role, name, fault.Err)
	}
	return inputFile{name, content}, usage(err)
}

// readBounded reads a file or a pipe, unless it is too large.
func readBounded(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > table.MaxBytes {
		return nil, table.CheckSize(name, info.Size())
	}
	content, err := io.ReadAll(io.LimitReader(file, table.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return content, table.CheckSize(name, int64(len(content)))
}

// loadModel returns a problem that has no data yet.
func (f modelFlags) loadModel() (*problem, error) {
	set, err := assignments("set", f.Set, finiteNumber)
	if err != nil {
		return nil, err
	}
	file, err := readInput("model", f.Model)
	if err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(&source.File{Name: file.name, Text: string(file.content)})
	if err != nil {
		return nil, usage(err)
	}
	model, err := resolve.Model(parsed, resolve.Options{Set: set})
	return &problem{modelFile: file, model: model}, usage(err)
}

// load reads a model and its data.
func load(model modelFlags, data dataFlags) (*problem, error) {
	p, err := model.loadModel()
	if err != nil {
		return nil, err
	}
	return p, p.loadData(data.Data, data.columnFlags)
}

func (p *problem) loadData(name string, flags columnFlags) error {
	if err := p.readTable(name, flags, p.model.Columns); err != nil {
		return err
	}
	p.data = &ir.Data{Steps: p.table.Steps, Columns: p.table.Columns, Place: p.table.Place}
	for k, column := range p.table.Columns {
		if !slices.ContainsFunc(column, func(value float64) bool { return !math.IsNaN(value) }) {
			p.table.Notes = append(p.table.Notes, fmt.Sprintf("the column %s has no values", p.model.Columns[k].Name))
		}
	}
	return usage(p.model.Check(p.data))
}

func (p *problem) readTable(name string, flags columnFlags, columns []ir.Column) error {
	request, err := p.request(flags, columns)
	if err != nil {
		return err
	}
	if p.dataFile, err = readInput("data", name); err != nil {
		return err
	}
	p.table, err = table.Read(name, p.dataFile.content, request)
	return usage(err)
}

// request says what the table's reader must find.
func (p *problem) request(flags columnFlags, columns []ir.Column) (table.Request, error) {
	request := table.Request{Time: flags.Time, Static: len(p.model.States) == 0}
	headers, err := assignments("column", flags.Column, func(header string) (string, error) { return header, nil })
	var names []string
	for _, column := range columns {
		spellings := append([]string{column.Name}, column.Spellings...)
		if header, renamed := headers[column.Name]; renamed {
			spellings = []string{header}
		}
		request.Columns, names = append(request.Columns, table.Want{Name: column.Name, Spellings: spellings}), append(names, column.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !slices.Contains(names, name) {
			return request, usagef("--column: the model reads no column %s here; it reads %s", name, listOf(names))
		}
	}
	return request, err
}

// loadCovariates gives the problem that many steps with nothing observed. Zero
// steps are as many as the file of covariates has rows.
func (p *problem) loadCovariates(flags covariateFlags, steps int) error {
	covariates := slices.DeleteFunc(slices.Clone(p.model.Columns), func(c ir.Column) bool { return c.Observed })
	switch {
	case steps > table.MaxRows:
		return usagef("--steps is %d, and the limit is %d", steps, table.MaxRows)
	case len(covariates) == 0 && (flags.Covariates != "" || len(flags.Column) > 0 || flags.Time != ""):
		return usagef("--covariates, --column and --time do not apply: the model declares no data")
	case len(covariates) > 0 && flags.Covariates == "":
		return usagef("the model reads the covariate %s: give its values with --covariates FILE", covariates[0].Name)
	case len(covariates) > 0:
		if err := p.readTable(flags.Covariates, flags.columnFlags, covariates); err != nil {
			return err
		}
		if steps > p.table.Steps {
			return usagef("%s has %d rows, too few for --steps %d", flags.Covariates, p.table.Steps, steps)
		}
		if steps == 0 {
			steps = p.table.Steps
		}
	case steps == 0:
		return usagef("say how many time steps with --steps")
	}
	// Each column is held as data, as simulated and as a path.
	const bytesPerValue = 3 * 8
	columns := len(p.model.Columns) + len(p.model.States) + len(p.model.Intermediates)
	if err := machine.Holds(bytesPerValue*float64(steps)*float64(columns), fmt.Sprintf("a series of %d steps", steps)); err != nil {
		return err
	}
	return p.blankData(steps)
}

func (p *problem) blankData(steps int) error {
	// covariate holds each column's place in the table.
	covariate, read := map[int]int{}, 0
	p.data = &ir.Data{Steps: steps, Place: func(row, column int) string { return p.table.Place(row, covariate[column]) }}
	for k, column := range p.model.Columns {
		if column.Observed {
			p.data.Columns = append(p.data.Columns, slices.Repeat([]float64{math.NaN()}, steps))
			continue
		}
		p.data.Columns = append(p.data.Columns, p.table.Columns[read][:steps])
		covariate[k], read = read, read+1
	}
	return usage(p.model.CheckCovariates(p.data))
}

// unknowns names the parameters that have no value.
func (p *problem) unknowns() (names []string) {
	for _, parameter := range p.model.Parameters {
		if !parameter.Hidden {
			names = append(names, parameter.Name)
		}
	}
	return names
}

// requireFixed refuses a model with unknown parameters.
func (p *problem) requireFixed(command string) error {
	if len(p.model.Parameters) == 0 {
		return nil
	}
	return usagef("mote %s needs a value for every parameter, and has none for %s.\nGive them with %s\nor estimate them with mote fit.",
		command, listOf(p.unknowns()), p.setFlags())
}

func (p *problem) setFlags() string {
	var flags []string
	for _, name := range p.unknowns() {
		if strings.Contains(name, "[") {
			flags = append(flags, "--set '"+name+"=VALUE'")
		} else {
			flags = append(flags, "--set "+name+"=VALUE")
		}
	}
	return strings.Join(flags, " ")
}

func (p *problem) compile(proposal compile.Proposal) (*compile.Model, error) {
	model, err := compile.New(p.model, p.data, compile.Options{Proposal: proposal})
	return model, usage(err)
}

// times returns the data's time labels, unless they only repeat t.
func (p *problem) times() runfolder.Times {
	if p.table != nil {
		for t, label := range p.table.Labels {
			if label != strconv.Itoa(t+1) || p.table.LabelName != "t" {
				return runfolder.Times{Name: p.table.LabelName, Labels: p.table.Labels}
			}
		}
	}
	return runfolder.Times{}
}

// notes say which reading of the data was taken.
func (p *problem) notes() []string {
	if p.table == nil {
		return nil
	}
	return p.table.Notes
}
