package cli

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mote/mote/data"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
)

// columnFlags say how a file of data is read.
type columnFlags struct {
	Column  []string `placeholder:"NAME=HEADER" sep:"none" group:"Model and data" help:"Read one of the model's columns from another header, as in y=Flow, or a vector from several, as in y=GDP,CPI. Repeatable."`
	Time    string   `placeholder:"HEADER" group:"Model and data" help:"The column of times; several, as in Year,Month; or none to take the rows as they stand. By default it is looked for."`
	Missing []string `placeholder:"CODE" sep:"none" group:"Model and data" help:"A further code for a missing cell, as in --missing=-999; none takes such numbers as they are. Repeatable."`
	Where   []string `placeholder:"HEADER=VALUE" sep:"none" group:"Model and data" help:"Keep the rows that have this value. Repeatable."`
	Skip    []string `placeholder:"LINES" group:"Model and data" help:"Leave out these lines of the file, as in 3,7-9."`
	Dates   string   `placeholder:"ORDER" group:"Model and data" help:"dmy, mdy or ymd, where the dates do not show it."`
	Weeks   string   `placeholder:"CALENDAR" group:"Model and data" help:"iso or cdc, where the week numbers do not show it."`
	Gaps    string   `placeholder:"RULE" group:"Model and data" help:"fill inserts a row for each absent time or trading day; ignore takes each row as one step."`
}

// readingFlags names the columnFlags, and any more.
func readingFlags(more ...string) []string {
	return append(more, "column", "time", "missing", "where", "skip", "dates", "weeks", "gaps")
}

// given reports whether any of the flags was.
func (f columnFlags) given() bool {
	return len(f.Column)+len(f.Missing)+len(f.Where)+len(f.Skip) > 0 || f.Time+f.Dates+f.Weeks+f.Gaps != ""
}

// recordedData returns the flags by which a run read its data, from the copies in its folder.
func recordedData(m runfolder.Manifest, folder string) (dataFlags, error) {
	f := dataFlags{Data: filepath.Join(folder, m.Data)}
	f.columnFlags = columnFlags{
		Column: m.Values("column"), Time: m.Value("time"), Missing: m.Values("missing"), Where: m.Values("where"),
		Skip: m.Values("skip"), Dates: m.Value("dates"), Weeks: m.Value("weeks"), Gaps: m.Value("gaps"),
	}
	if m.Covariates != "" {
		f.Covariates = filepath.Join(folder, m.Covariates)
		f.CovariatesTime, f.CovariatesSkip = m.Value("covariates-time"), m.Values("covariates-skip")
	}
	if err := f.ConditionOn.UnmarshalText([]byte(cmp.Or(m.Value("condition-on"), "0"))); err != nil {
		return f, fmt.Errorf("%s: --condition-on: %w", folder, err)
	}
	return f, nil
}

// headers returns the header that --column gives to each of some columns, or to a panel's group.
// A vector takes a list, with a header for each of its elements.
func (f columnFlags) headers(columns []ir.Column, group string) (map[string]string, error) {
	given, err := assignments("column", f.Column, func(header string) (string, error) { return header, nil })
	if err != nil {
		return nil, err
	}
	var names []string
	if group != "" {
		names = append(names, group)
	}
	for _, column := range columns {
		names = append(names, column.Name)
	}
	headers := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) { // a vector comes before its elements
		elements := slices.DeleteFunc(slices.Clone(names), func(element string) bool { return !strings.HasPrefix(element, name+"[") })
		list, _ := csv.NewReader(strings.NewReader(given[name])).Read()
		switch {
		case slices.Contains(names, name):
			headers[name] = given[name]
		case len(elements) == 0:
			return nil, usagef("--column: the model reads no column %s here; it reads %s", name, phrase.List(names))
		case len(list) != len(elements):
			return nil, usagef("--column: %s has %s, and is given %s; list them with commas between",
				name, phrase.Count(len(elements), "column"), phrase.Count(len(list), "header"))
		default:
			for k, element := range elements {
				headers[element] = strings.TrimSpace(list[k])
			}
		}
	}
	return headers, nil
}

// request is what the flags settle, apart from the columns.
func (f columnFlags) request() (data.Request, error) {
	request := data.Request{
		Time: f.Time, Missing: f.Missing, Where: map[string][]string{},
		Dates: data.DateOrder(f.Dates), Weeks: data.WeekCalendar(f.Weeks), Gaps: data.Gaps(f.Gaps),
	}
	for _, condition := range f.Where {
		header, value, found := strings.Cut(condition, "=")
		if header = strings.TrimSpace(header); !found || header == "" {
			return request, usagef("--where: %q is not of the form HEADER=VALUE", condition)
		}
		request.Where[header] = append(request.Where[header], strings.TrimSpace(value))
	}
	for _, word := range f.Skip {
		lines, err := parseLines(word)
		if err != nil {
			return request, usage(err)
		}
		request.Skip = append(request.Skip, lines)
	}
	return request, nil
}

func parseLines(word string) (data.Lines, error) {
	from, to, isRange := strings.Cut(word, "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(strings.TrimSpace(from))
	last, _ := strconv.Atoi(strings.TrimSpace(to))
	if first < 1 || last < first {
		return data.Lines{}, fmt.Errorf("--skip: %q is not a line such as 3, or a range of lines such as 7-9", word)
	}
	return data.Lines{First: first, Last: last}, nil
}

type dataFlags struct {
	Data string `arg:"" help:"The data: CSV, other delimited text, or .xlsx."`
	dataOptions
}

// dataOptions are the flags of a command that takes data.
type dataOptions struct {
	columnFlags
	Covariates     string   `placeholder:"FILE" group:"Model and data" help:"Columns of the model's data and interpolate lines, with times of their own."`
	CovariatesTime string   `placeholder:"HEADER" group:"Model and data" help:"As --time, for that file."`
	CovariatesSkip []string `placeholder:"LINES" group:"Model and data" help:"As --skip, for that file."`
	scoringFlags
}

// forCovariates returns the flags by which the file of covariates is read. It takes the others over from the data.
func (f dataOptions) forCovariates() columnFlags {
	return columnFlags{Time: f.CovariatesTime, Skip: f.CovariatesSkip, Dates: f.Dates, Weeks: f.Weeks}
}

type covariateFlags struct {
	Covariates string  `placeholder:"FILE" group:"Model and data" help:"Columns of the model's data and interpolate lines, with any times."`
	Spacing    float64 `placeholder:"D" group:"Model and data" help:"Without --covariates, the time between rows, for a model with dt, time or a step (1)."`
	columnFlags
}
