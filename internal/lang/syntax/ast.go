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
	Define    Role = iota // Target = Value, or Target ~ Law
	Param                 // param Target ~ Law
	Observe               // observe Target ~ Law, or observe Transform ~ Law
	Data                  // data Target, or interpolate Target; a list gives one statement for each name
	For                   // for (Value) { Body }, where Value is an In
	Step                  // step Value
	Group                 // group Target
	Start                 // start Value
	Ode                   // ode Target = Value
	Increment             // Target += Value, where Target is target or target[t]
	Function              // function Target(Names...) = Value
	Columns               // columns Target = Names...
	Report                // report Target = Value
)

// A Statement has the fields that its Role names.
type Statement struct {
	Role   Role
	Span   source.Span
	Target Target
	Law    *Law
	Value  *Expr
	Body   []*Statement
	// Names are expressions of kind Name.
	Names []*Expr
	// Transform is the left side of an observation that is more than its column, such
	// as log(y[t]). Target is then the first indexed name in it.
	Transform *Expr
	// Interpolated marks a Data statement that was written with interpolate.
	Interpolated bool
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
	// Lower and Upper are those of T[lo, hi], and CensorLower and CensorUpper those of C[lo, hi].
	Lower, Upper             *Expr
	CensorLower, CensorUpper *Expr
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
	Transpose               // Args[0]'
	Bounded                 // an argument that is a law with T[,] or C[,]: see AsLaw. Args are the Call and its bounds
)

// An Expr is an expression.
type Expr struct {
	Kind  Kind
	Span  source.Span
	Text  string
	Value float64
	Args  []*Expr
	// Given marks a Call with a bar after its first argument, as in normal_lpdf(y | m, s).
	Given bool

	law *Law
}

// AsLaw reads an argument as a distribution. It returns nil unless e is a Call or Bounded.
func (e *Expr) AsLaw() *Law {
	if e.Kind == Call {
		return &Law{Expr: e}
	}
	return e.law
}

// Mentions reports whether e holds one of the names.
func (e *Expr) Mentions(names ...string) bool {
	if e.Kind == Name {
		return slices.Contains(names, e.Text)
	}
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Mentions(names...) })
}
