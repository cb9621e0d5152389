package runfolder

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/mote/mote/summary"
)

// Columns are the numbers of a table, by header.
type Columns map[string][]float64

// ReadColumns reads the wanted columns of one of a run's tables. A cell that is
// no number gives NaN, and a file that the run lacks has no columns.
func ReadColumns(folder fs.FS, name string, wanted func(header string) bool) (Columns, error) {
	file, err := folder.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	headers, err := reader.Read()
	reader.ReuseRecord = true
	var places []int
	for place, header := range headers {
		if wanted(header) {
			places = append(places, place)
		}
	}
	values := make([][]float64, len(places))
	for err == nil {
		var row []string
		row, err = reader.Read()
		if err == nil {
			for k, place := range places {
				values[k] = append(values[k], numberOrNaN(row[place]))
			}
		}
	}
	if err != io.EOF {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	columns := Columns{}
	for k, place := range places {
		columns[headers[place]] = values[k]
	}
	return columns, nil
}

func numberOrNaN(cell string) float64 {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// ReadFinal reads back the joint draws of the parameters, and of the states at those times.
func ReadFinal(folder string, parameters, states []string, times []int) ([]summary.Draw, error) {
	manifest, err := ReadManifest(folder)
	if err != nil {
		return nil, err
	}
	columns, err := ReadColumns(os.DirFS(folder), FinalFile, func(string) bool { return true })
	if err != nil {
		return nil, fmt.Errorf("cannot read the run in %s: %w", folder, err)
	}
	draws := make([]summary.Draw, len(columns[".chain"]))
	if len(draws) == 0 {
		return nil, fmt.Errorf("%s has no draws in %s", folder, FinalFile)
	}
	for k, name := range (Times{timeLast: manifest.Format == 1}).drawColumns(parameters, states, times) {
		if columns[name] == nil {
			return nil, fmt.Errorf("%s has no column %s, which its model needs", filepath.Join(folder, FinalFile), name)
		}
		for row, value := range columns[name] {
			if draw := &draws[row]; k < len(parameters) {
				draw.Parameters = append(draw.Parameters, value)
			} else {
				draw.States = append(draw.States, value)
			}
		}
	}
	return draws, nil
}
