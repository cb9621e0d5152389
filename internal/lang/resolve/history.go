package resolve

import (
	"errors"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A history is a line such as N[1:3] = [9, 7, 4], with as many values as times. It
// gives one value to each time, unless N is a vector, which it then gives to all three.
// Only the other lines can tell, so a model with such a line is resolved both ways.
type histories struct {
	// overTime is the reading to take.
	overTime bool
	// found says that the model has a history, and varies that the values of one differ.
	found, varies bool
}

// either returns the better of the two readings. Where both make sense, a vector is meant
// if the observations say so, in that it adds no columns to the data, or if nothing
// varies, as in x[1:2] = [0, 0]: that list can only be there to give a size.
func either(read func(*histories) (*ir.Model, error), preferVector bool) (*ir.Model, error) {
	var h histories
	vector, vectorErr := read(&h)
	if !h.found || vectorErr == nil && (preferVector || !h.varies) {
		return vector, vectorErr
	}
	overTime, overTimeErr := read(&histories{overTime: true})
	switch {
	case vectorErr == nil && (overTimeErr != nil || len(vector.Columns) == len(overTime.Columns)):
		return vector, nil
	case overTimeErr != nil && placeOf(vectorErr) > placeOf(overTimeErr):
		return nil, vectorErr // the reading that got further is the likelier
	}
	return overTime, overTimeErr
}

func placeOf(err error) int {
	fault, ok := errors.AsType[*source.Error](err)
	if !ok {
		return 0
	}
	return fault.Span.From
}

// atItsTime returns the part of a line's value that belongs to its time.
func (h *histories) atItsTime(l *line, value array) array {
	times := l.to - l.from + 1
	if times == 1 || len(value.shape) == 0 || value.shape[0] != times {
		return value
	}
	if len(l.part) > 0 && !slices.Equal(value.shape[1:], shapeOf(l.part)) {
		return value
	}
	h.found = true
	h.varies = h.varies || slices.ContainsFunc(value.nodes, func(n *expr.Node) bool { return n != value.nodes[0] })
	if !h.overTime {
		return value
	}
	size := len(value.nodes) / times
	return array{shape: value.shape[1:], nodes: value.nodes[(l.time-l.from)*size:][:size]}
}
