package resolve_test

import (
	"testing"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

func load(text string, set map[string]float64) (*ir.Model, error) {
	parsed, err := syntax.Parse(&source.File{Name: "model.mote", Text: text})
	if err != nil {
		return nil, err
	}
	return resolve.Model(parsed, resolve.Options{Set: set})
}

func mustLoad(t *testing.T, text string, set map[string]float64) *ir.Model {
	t.Helper()
	m, err := load(text, set)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func printModel(m *ir.Model) string { return m.String() }
