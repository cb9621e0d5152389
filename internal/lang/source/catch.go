package source

// Catch, when deferred, turns a panic with an *Error into the result *err, so
// that a recursive pass can stop at its first fault. Other panics go on.
func Catch(err *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*err = fault
	default:
		panic(fault)
	}
}
