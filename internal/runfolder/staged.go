package runfolder

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strconv"
)

// Staged returns the files written so far, to be read before Commit.
func (f *Folder) Staged() (fs.FS, error) {
	for _, file := range f.files {
		if err := file.Flush(); err != nil {
			return nil, err
		}
	}
	return os.DirFS(f.staging), nil
}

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
		if row, err = reader.Read(); err == nil {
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
