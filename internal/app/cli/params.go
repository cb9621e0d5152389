package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/mote/mote/internal/app/arguments"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// paramsFlags are incidental because a run records their values as those of --set.
type paramsFlags struct {
	Params string `placeholder:"RUN|FILE" group:"Model and data" incidental:"" help:"Take the parameters from a run of mote mle or fit, or from a CSV table. --set overrides them."`
}

// setParams adds the values of --params to those of --set.
func (f paramsFlags) setParams(e *env, model *modelFlags) error {
	if f.Params == "" {
		return nil
	}
	given, err := f.read(e, *model)
	if err != nil {
		return usagef("--params: %w", err)
	}
	model.Set = append(notOverridden(given.settings, model.Set), model.Set...)
	model.Set = append(notOverridden(given.words(), model.Set), model.Set...)
	if !slices.ContainsFunc(e.parsed.Given, func(flag arguments.Field) bool { return flag.Name == "set" }) {
		e.parsed.Given = append(e.parsed.Given, arguments.Field{Name: "set", Value: reflect.ValueOf(&model.Set).Elem()})
	}
	return nil
}

// params are the values in a run or a table, and the words of --set that the run had.
type params struct {
	values   map[string]float64
	settings []string
	// results says that functions of the parameters may be among the values.
	results bool
}

func (p params) words() (words []string) {
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		words = append(words, fmt.Sprintf("%s=%v", name, p.values[name]))
	}
	return words
}

func (f paramsFlags) read(e *env, model modelFlags) (p params, err error) {
	info, err := os.Stat(f.Params)
	if err != nil {
		return p, err
	}
	if info.IsDir() {
		p, err = paramsOfRun(e, f.Params)
	} else if p, err = paramsOfTable(f.Params); err != nil {
		err = fmt.Errorf("%s: %w", f.Params, err)
	}
	if err != nil || !p.results {
		return p, err
	}
	declared, err := declaredParameters(model)
	maps.DeleteFunc(p.values, func(name string, _ float64) bool { return !declared[arrayOf(name)] })
	if err == nil && len(p.values) == 0 && len(p.settings) == 0 {
		err = fmt.Errorf("%s has no value for any parameter of %s", f.Params, model.Model)
	}
	return p, err
}

func paramsOfRun(e *env, folder string) (params, error) {
	manifest, err := runfolder.ReadManifest(folder)
	if err != nil {
		return params{}, err
	}
	point, err := runfolder.ReadPoint(folder)
	if err != nil {
		return params{}, err
	}
	if point.Means {
		e.note(fmt.Sprintf("the parameters are the posterior means of %s, which leaves out their uncertainty", folder))
	}
	if !point.Converged {
		fmt.Fprintf(e.stderr, "warning: the run in %s did not converge, so its parameters may be wrong\n", folder)
	}
	return params{point.Values, manifest.Values("set"), true}, nil
}

// paramsOfTable reads names above one row of numbers, or else a row for each name. The numbers
// are then in a column headed value, estimate or mean, or in the second of two.
func paramsOfTable(path string) (p params, err error) {
	rows, err := readCSV("table", path)
	if err != nil {
		return p, err
	}
	if len(rows) == 0 {
		return p, errors.New("the table is empty")
	}
	isNumber := func(cell string) bool {
		_, err := finiteNumber(strings.TrimSpace(cell))
		return err == nil
	}
	header, column := rows[0], 1
	headed := slices.IndexFunc(header, func(cell string) bool { return cell == "value" || cell == "estimate" || cell == "mean" })
	switch {
	case len(rows) == 2 && isNumber(rows[1][0]):
		values := rows[1]
		rows = nil
		for k, name := range header {
			if name != "" { // which heads the row's own name, as R and pandas write it
				rows = append(rows, []string{name, values[k]})
			}
		}
	case len(rows) > 2 && isNumber(rows[1][0]):
		return p, fmt.Errorf("the table has %d rows of values; keep the one that is wanted", len(rows)-1)
	case headed > 0:
		rows, column, p.results = rows[1:], headed, header[headed] != "value"
	case len(header) != 2:
		return p, errors.New("a table has the names above one row of numbers, or a row of name,value for each parameter")
	case !isNumber(header[1]):
		rows = rows[1:]
	}
	var words []string
	for _, row := range rows {
		if !p.results || row[column] != "NA" {
			words = append(words, row[0]+"="+row[column])
		}
	}
	p.values, err = assignments("params", words, finiteNumber)
	return p, err
}

// declaredParameters returns the names of a model's param lines.
func declaredParameters(model modelFlags) (map[string]bool, error) {
	file, err := readModel(model.Model, model.copies)
	if err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(&source.File{Name: file.name, Text: string(file.content)})
	if err != nil {
		return nil, err
	}
	declared := map[string]bool{}
	for _, statement := range parsed.Statements {
		if statement.Role == syntax.Param {
			declared[statement.Target.Name] = true
		}
	}
	return declared, nil
}

// notOverridden returns the words of the form name=value whose name no other word gives, by itself or in an array.
func notOverridden(words, others []string) []string {
	nameOf := func(word string) string {
		name, _, _ := strings.Cut(word, "=")
		return strings.ReplaceAll(name, " ", "")
	}
	taken := map[string]bool{}
	for _, other := range others {
		taken[nameOf(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		name := nameOf(word)
		row, _, _ := strings.Cut(name, ",")
		return taken[name] || taken[arrayOf(name)] || taken[row+"]"]
	})
}
