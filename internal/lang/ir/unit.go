package ir

// A Unit is what the compiler takes: a model and, once it has some, its checked data.
type Unit struct {
	Resolved *Model
	Arranged *Data
}
