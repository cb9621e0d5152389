package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mote/mote/data"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/lang"
)

// A problem is a model with its data. Every error in loading one is a usage error.
type problem struct {
	// covariatesFile has a name only if the data come with one.
	modelFile, dataFile, covariatesFile inputFile
	program                             *lang.Program
	// model and data are the program's, as the compiler sees them.
	model *ir.Model
	data  *ir.Data
	// table is nil if no file of data was read.
	table  *data.Table
	copies *runfolder.Inputs
	// headers are those that --column gave, by the names of the model's columns.
	headers map[string]string
	// times name the steps of data.
	times runfolder.Times
	// tally is nil unless the data hold the observations.
	tally *ir.Tally
	// simulated says that the data give only the rows and the covariates.
	simulated bool
}

// loadModel returns a problem that has no data yet.
func (f modelFlags) loadModel(scoring scoringFlags) (*problem, error) {
	options, err := settings(f.Set)
	if err != nil {
		return nil, err
	}
	file, err := readModel(f.Model, f.copies)
	if err != nil {
		return nil, err
	}
	options.Name, options.ConditionOn = file.name, int(scoring.ConditionOn)
	program, err := lang.Parse(string(file.content), options)
	if err != nil && f.copies != nil && f.copies.FirstRelease {
		program, err = lang.Parse(syntax.DividingElements(string(file.content)), options)
	}
	if err != nil {
		return nil, usage(err)
	}
	return &problem{modelFile: file, program: program, model: program.Resolved, copies: f.copies}, nil
}

// load reads a model and its data.
func load(model modelFlags, flags dataFlags) (*problem, error) {
	p, err := model.loadModel(flags.scoringFlags)
	if err != nil {
		return nil, err
	}
	return p, p.loadData(flags.Data, flags.dataOptions)
}

func (p *problem) loadData(name string, flags dataOptions) error {
	separate := flags.Covariates != ""
	if !separate && (flags.CovariatesTime != "" || flags.CovariatesSkip != nil) {
		return usagef("--covariates-time and --covariates-skip do not apply without --covariates FILE")
	}
	if err := p.readTable(name, flags.columnFlags, p.model.Given(), separate); err != nil {
		return err
	}
	options := p.tableOptions(p.model.Given())
	if separate {
		if err := p.addCovariates(&options, flags); err != nil {
			return err
		}
	}
	if p.simulated {
		options.Steps = p.table.Steps
	}
	if err := p.bind(p.table.Data(), options); err != nil || p.simulated {
		return err
	}
	for k, column := range p.table.Columns {
		if column != nil && !slices.ContainsFunc(column, func(value float64) bool { return !math.IsNaN(value) }) {
			p.table.Notes = append(p.table.Notes, fmt.Sprintf("the column %s has no values", p.model.Columns[k].Name))
		}
	}
	p.tally = new(p.model.Tally(p.data))
	return nil
}

// readTable reads some columns. If the covariates have a separate file, this one may lack them, and must have times.
func (p *problem) readTable(name string, flags columnFlags, columns []ir.Column, separate bool) error {
	request, err := p.request(flags, columns)
	if err != nil {
		return err
	}
	if p.dataFile, err = readData(name, p.copies); err != nil {
		return err
	}
	for k, column := range columns {
		request.Columns[k].Optional = separate && !column.Observed
	}
	request.Timed = request.Timed || separate
	request.FirstRelease = p.copies != nil && p.copies.FirstRelease
	p.table, err = data.Read(name, p.dataFile.content, request)
	return usage(err)
}

// request says what the reader must find. The headers that it is given hold for later files too.
func (p *problem) request(flags columnFlags, columns []ir.Column) (data.Request, error) {
	request, err := flags.request()
	if err != nil {
		return request, err
	}
	request.Timed, request.Uneven, request.Dated = p.model.Timed(), p.model.Uneven(), p.model.Dated()
	request.Static = len(p.model.States) == 0 && !p.model.Ordered()
	headers, err := flags.headers(columns, p.model.Group)
	if err != nil {
		return request, err
	}
	if p.headers == nil {
		p.headers = map[string]string{}
	}
	maps.Copy(p.headers, headers)
	request.Group = cmp.Or(p.headers[p.model.Group], p.model.Group)
	for _, column := range columns {
		spellings := append([]string{column.Name}, column.Spellings...)
		if header, renamed := p.headers[column.Name]; renamed {
			spellings = []string{header}
		}
		request.Columns = append(request.Columns, data.Column{Name: column.Name, Spellings: spellings})
	}
	return request, nil
}

func (p *problem) compile(proposal lang.Proposal) (*lang.Model, error) {
	model, err := p.program.Compile(proposal)
	return model, usage(err)
}

// notes say which reading of the data was taken.
func (p *problem) notes() []string {
	if p.table == nil {
		return nil
	}
	notes := slices.Concat(p.table.Notes, p.stepNotes(), p.missingNotes())
	if p.tally != nil {
		notes = append(notes, scoringNotes(p.model, *p.tally)...)
	}
	return notes
}
