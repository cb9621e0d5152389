// Package syntax turns the text of a model into a tree, without asking what
// its names mean.
package syntax

import (
	"slices"

	"github.com/mote/mote/internal/lang/source"
)

// A Model is a parsed file.
type Model struct {
	File       *source.File
	Statements []*Statement
}

// A Role says what a statement does.
type Role uint8

const (
	Define  Role = iota // Target = Value, or Target ~ Law
	Param               // param Target ~ Law
	Observe             // observe Target ~ Law
	Data                // data Target; a list gives one statement for each name
	For                 // for (Value) { Body }, where Value is an In
	Step                // step Value
	Group               // group Target
)

// A Statement has the fields that its Role names.
type Statement struct {
	Role   Role
	Span   source.Span
	Target Target
	Law    *Law
	Value  *Expr
	Body   []*Statement
}

// A Target is the name that a statement defines.
type Target struct {
	Name       string
	Span       source.Span
	Subscripts []*Expr
}

// A Law is a Call of a distribution, with bounds that may be nil.
type Law struct {
	*Expr
	Lower, Upper *Expr
}

// A Kind says which fields of an Expr are set.
type Kind uint8

const (
	Number      Kind = iota // Value
	Name                    // Text
	Unary                   // Text Args[0]
	Binary                  // Args[0] Text Args[1]
	Conditional             // Args[0] ? Args[1] : Args[2]
	Call                    // Text(Args...)
	Index                   // Args[0][Args[1:]...]
	List                    // [Args...]
	Range                   // Args[0]:Args[1]
	In                      // Text in Args[0], which is a Range
)

// An Expr is an expression.
type Expr struct {
	Kind  Kind
	Span  source.Span
	Text  string
	Value float64
	Args  []*Expr
}

// Mentions reports whether e holds one of the names.
func (e *Expr) Mentions(names ...string) bool {
	if e.Kind == Name {
		return slices.Contains(names, e.Text)
	}
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Mentions(names...) })
}
