package kernel

// Uniforms fills whole rows of out with values in (0, 1). Each lane is one
// xoshiro256+ generator, whose four words are the four rows of state.
func Uniforms(state []uint64, out []float64) {
	lanes := len(state) / 4
	uniforms(start(state), start(out), wholeRows(len(out), lanes), lanes)
}

// NormalRows is the number of rows that Normals makes at a time.
const NormalRows = 4

// Normals is like Uniforms, for standard normal values with the precision of a float32.
func Normals(state []uint64, out []float64) {
	lanes := len(state) / 4
	normals(start(state), start(out), wholeRows(len(out), NormalRows*lanes), lanes)
}

func wholeRows(n, lanes int) int {
	if lanes%Width != 0 || n%lanes != 0 {
		panic("kernel: not a whole number of rows")
	}
	return n
}
