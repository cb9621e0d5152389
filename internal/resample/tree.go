package resample

import "github.com/mote/mote/internal/kernel"

// A tree makes independent draws from one chain's weights, with no branch that
// depends on them. Its leaves are the weights' running sums, and each level
// above holds every eighth value of the one below.
type tree struct {
	levels [][]float64
	points []float64
	nodes  []int
}

// widestTop is the most values that every point is compared with.
const widestTop = 2 * kernel.Width

// multinomial sets out[j] to the particle at quantile u[j]. It may overwrite
// the padding of weights.
func (t *tree) multinomial(out []int, weights, u []float64) {
	total := t.build(weights)
	nodes, points := out, grown(&t.points, len(out))
	if len(out)%kernel.Width != 0 {
		nodes = grown(&t.nodes, len(out))
	}
	top := t.levels[len(t.levels)-1]
	// No point reaches the total, so none passes the last particle of any weight.
	kernel.Locate(nodes, points, u, top[:len(top)-1], total)
	for level := len(t.levels) - 2; level >= 0; level-- {
		kernel.Descend(nodes, points, t.levels[level])
	}
	if len(out)%kernel.Width != 0 {
		copy(out, nodes)
	}
}

func (t *tree) build(weights []float64) (total float64) {
	size := kernel.Padded(len(weights))
	if len(t.levels) == 0 || len(t.levels[0]) != size {
		t.resize(size)
	}
	if len(weights) < size {
		clear(weights[len(weights):size])
	}
	// Each block is summed from zero, so that the blocks' additions overlap in time.
	leaves := t.levels[0]
	for weights = weights[:size]; len(weights) >= kernel.Width && len(leaves) >= kernel.Width; {
		sum := weights[0]
		leaves[0], sum = total+sum, sum+weights[1]
		leaves[1], sum = total+sum, sum+weights[2]
		leaves[2], sum = total+sum, sum+weights[3]
		leaves[3], sum = total+sum, sum+weights[4]
		leaves[4], sum = total+sum, sum+weights[5]
		leaves[5], sum = total+sum, sum+weights[6]
		leaves[6], sum = total+sum, sum+weights[7]
		total += sum
		leaves[7] = total
		weights, leaves = weights[kernel.Width:], leaves[kernel.Width:]
	}
	for k, level := range t.levels[1:] {
		below := t.levels[k]
		for i := range level {
			level[i] = below[min(i*kernel.Width+kernel.Width, len(below))-1]
		}
	}
	return total
}

func (t *tree) resize(size int) {
	t.levels = t.levels[:0]
	for ; size > widestTop; size = (size + kernel.Width - 1) / kernel.Width {
		t.levels = append(t.levels, kernel.Aligned[float64](kernel.Padded(size)))
	}
	t.levels = append(t.levels, kernel.Aligned[float64](size))
}
