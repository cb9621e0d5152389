package cli

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/mote/mote/data"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/internal/sys/resources"
)

// This file reads the inputs, and refuses those that are too large to read or to give results for.

// bytesPerStep is what a row of the data takes besides its values: its label, its place in the file, and a few figures.
const bytesPerStep = 200

type inputFile struct {
	name    string
	content []byte
}

func readModel(name string, copies *runfolder.Inputs) (inputFile, error) {
	if copies != nil {
		return inputFile{name, copies.Model}, nil
	}
	return readInput("model", name, syntax.MaxFileSize, syntax.CheckSize)
}

func readData(name string, copies *runfolder.Inputs) (inputFile, error) {
	if copies != nil {
		return inputFile{name, copies.Data}, nil
	}
	file, err := readInput("data", name, data.MaxBytes, data.CheckSize)
	if err != nil {
		return file, err
	}
	lines := min(bytes.Count(file.content, []byte{'\n'}), data.MaxRows)
	return file, resources.Holds(float64(len(file.content)+lines*bytesPerStep), "reading "+name)
}

func readCovariates(name string, copies *runfolder.Inputs) (inputFile, error) {
	if copies != nil {
		return inputFile{name, copies.Covariates}, nil
	}
	return readInput("covariates", name, data.MaxBytes, data.CheckSize)
}

// readCSV reads a small table of settings.
func readCSV(role, name string) ([][]string, error) {
	file, err := readInput(role, name, syntax.MaxFileSize, func(_ string, size int64) error {
		if size > syntax.MaxFileSize {
			return fmt.Errorf("the file is larger than the limit of %d bytes", syntax.MaxFileSize)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return csv.NewReader(bytes.NewReader(bytes.TrimPrefix(file.content, []byte(source.ByteOrderMark)))).ReadAll()
}

// A sizeCheck refuses a file of more than some bytes.
type sizeCheck func(name string, size int64) error

func readInput(role, name string, most int64, check sizeCheck) (inputFile, error) {
	content, err := readBounded(name, most, check)
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read the %s %s: %w", role, name, fault.Err)
	}
	return inputFile{name, content}, usage(err)
}

// readBounded reads none of a file that is too large, and of a pipe only enough to tell.
func readBounded(name string, most int64, check sizeCheck) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := check(name, info.Size()); err != nil {
		return nil, err
	}
	if err := resources.Holds(float64(info.Size()), "reading "+name); err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := content.ReadFrom(io.LimitReader(file, most+1))
	if err != nil {
		return nil, err
	}
	return content.Bytes(), check(name, size)
}

// holdsResults sets aside the memory that any method needs for the data and the results,
// and refuses a problem for which that alone is too much.
func (p *problem) holdsResults() error {
	if p.data == nil {
		return nil
	}
	// A state has up to seven figures at each step. A column is held as read and as arranged, and may have five figures of prediction.
	const program, bytesPerState, bytesPerColumn = 30e6, 7 * 8, 7 * 8
	states := len(p.model.States) + len(p.model.Intermediates)
	each := states*bytesPerState + len(p.model.Columns)*bytesPerColumn + bytesPerStep
	resources.Reserve(program + float64(len(p.dataFile.content)) + float64(p.data.Steps)*float64(each))
	return resources.Holds(0, fmt.Sprintf("the results for %s over %s", phrase.Count(states, "state"), phrase.Count(p.data.Steps, "step")))
}
