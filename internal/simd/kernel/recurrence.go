package kernel

// A Recurrence is a program on single rows of Width values, which runs once for
// each step in time. Where Run spends its time on finding the operands of so short
// an instruction, this finds an Op once for each run of instructions that share
// it, and takes plain offsets into one table.
type Recurrence struct {
	// operands holds two offsets to a word, and starts what those that move are at step 0.
	operands, starts []int
	// runs has an Op and a range of operands for each run; moves has the index of
	// a word of operands and what each step adds to it.
	runs, moves []int
}

// A Track is the row at Offset + step*Stride, which must lie from 0 to 2^31.
type Track struct{ Offset, Stride int }

// Append adds an instruction. Its tracks are the output, and then the inputs that op reads.
func (r *Recurrence) Append(op Op, tracks ...Track) {
	if len(r.runs) == 0 || r.runs[len(r.runs)-3] != int(op) {
		r.runs = append(r.runs, int(op), len(r.operands), 0)
	}
	for k := 0; k < len(tracks); k += 2 {
		word := tracks[k]
		if k+1 < len(tracks) {
			word = Track{word.Offset + tracks[k+1].Offset<<32, word.Stride + tracks[k+1].Stride<<32}
		}
		if word.Stride != 0 {
			r.moves, r.starts = append(r.moves, len(r.operands), word.Stride), append(r.starts, word.Offset)
		}
		r.operands = append(r.operands, word.Offset)
	}
	r.runs[len(r.runs)-1] = len(r.operands)
}

// Run makes the steps from to to-1. It checks no bounds.
func (r *Recurrence) Run(memory []float64, from, to int) {
	for k, word := range r.starts {
		r.operands[r.moves[2*k]] = word + from*r.moves[2*k+1]
	}
	recur(start(memory), start(r.operands), start(r.runs), start(r.moves), len(r.runs), len(r.moves), to-from)
}
