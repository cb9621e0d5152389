package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/lang"
)

// readArrays replaces each --set name=@FILE by the array that the file
// holds, so that a run records the values and never needs the file again.
func (f *modelFlags) readArrays() error {
	for k, word := range f.Set {
		name, value, _ := strings.Cut(word, "=")
		path, isFile := strings.CutPrefix(strings.TrimSpace(value), "@")
		if !isFile {
			continue
		}
		array, err := readArray(path)
		if err != nil {
			return usagef("--set %s: %w", word, err)
		}
		f.Set[k] = name + "=" + array
	}
	return nil
}

// settings reads the values of --set, which are numbers or arrays in brackets.
func settings(words []string) (options lang.Options, err error) {
	values, err := assignments("set", words, func(text string) (resolve.Array, error) {
		if strings.HasPrefix(text, "[") {
			return resolve.ParseArray(text)
		}
		value, err := finiteNumber(text)
		if err != nil {
			err = fmt.Errorf("%w, an array such as [1, 2], or @ and the name of a file", err)
		}
		return resolve.Array{Values: []float64{value}}, err
	})
	options.Set, options.SetVectors, options.SetMatrices = map[string]float64{}, map[string][]float64{}, map[string][][]float64{}
	for name, value := range values {
		switch len(value.Shape) {
		case 0:
			options.Set[name] = value.Values[0]
		case 1:
			options.SetVectors[name] = value.Values
		case 2:
			options.SetMatrices[name] = slices.Collect(slices.Chunk(value.Values, value.Shape[1]))
		default:
			return options, usagef("--set %s: give each matrix by itself, as in %[1]s[1]=[[...]]", name)
		}
	}
	return options, err
}

// readArray returns the numbers of a CSV file as a model would write them. One row or one column is a vector.
func readArray(path string) (string, error) {
	rows, err := readCSV("array", path)
	if err != nil {
		return "", err
	}
	firstRow, firstColumn := numbersBegin(rows)
	var written []string
	for i, row := range rows[firstRow:] {
		cells := row[firstColumn:]
		for j := range cells {
			cells[j] = strings.TrimSpace(cells[j])
			value, err := finiteNumber(cells[j])
			if err != nil {
				return "", fmt.Errorf("row %d, column %d: %w", firstRow+i+1, firstColumn+j+1, err)
			}
			cells[j] = fmt.Sprint(value)
		}
		written = append(written, strings.Join(cells, ","))
	}
	switch {
	case len(written) == 0 || written[0] == "":
		return "", errors.New("the file has no numbers with commas between them")
	case len(written) == 1 || len(rows[0]) == firstColumn+1:
		return "[" + strings.Join(written, ",") + "]", nil
	}
	return "[[" + strings.Join(written, "],[") + "]]", nil
}

// numbersBegin passes over a first row and a first column that hold no number.
// An empty corner, as R and pandas write it, marks both as labels, whatever they hold.
func numbersBegin(rows [][]string) (row, column int) {
	isNumber := func(cell string) bool {
		_, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
		return err == nil || cell == "NA" // which is then refused, rather than taken for a label
	}
	switch {
	case len(rows) == 0:
		return 0, 0
	case rows[0][0] == "":
		return 1, 1
	case !slices.ContainsFunc(rows[0], isNumber):
		row = 1
	}
	if !slices.ContainsFunc(rows[row:], func(cells []string) bool { return isNumber(cells[0]) }) {
		column = 1
	}
	return row, column
}
