package joint

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
)

// Under heavy tails a path may follow some rows and take the rest for outliers, or jump at one time
// or at another, and each such choice is a mode. A fold gives modes too. A scouting climbs from
// many paths (seeds.go), and weighs the modes that it reaches by Laplace's formula.
//
// Choices at distant times multiply, so it does not list the modes. It keeps the heaviest, and
// the detours from that, any number of which a path may take.
type scouting struct {
	// The scouts share their parameters, which have those free values.
	*pilot
	free     []float64
	heaviest mode
	detours  []*detour
	// left says that the heaviest is not the mode of the path that the search began with.
	left bool
	// lost says that most climbs from the prior ended elsewhere, and unfinished that the bound on the work ended the search before it had looked about each mode with some mass.
	lost, unfinished bool

	// ofInnovation is that of each site's Probe.
	ofInnovation []bool
	seeds        []seed
	// tries is the number of seeds for a surprise, and pieces holds the detours' parts that have been seeds.
	tries  int
	pieces map[string]bool
}

// A mode has the values of one lane.
type mode struct {
	logMass float64
	path    [][]float64
	// choices and residuals are each site's log precisions and predictors, or 0 where it is not heavy. For regimes, see regimes.go.
	choices, residuals [][]float64
	// Only the heaviest has an approximation, in all lanes, and the sds of the path under that.
	approximation approximation
	sds           [][]float64
}

// A detour is how another mode differs from the heaviest.
type detour struct {
	// logOdds is that of its mass to the heaviest's.
	logOdds float64
	shift   [][]float64
	// distance is the largest shift, in sds, which is at that time.
	distance float64
	time     int
	// hop is nil if no heavy site tells the two apart.
	hop hop
	// offset is nil, or what it adds to the parameters' coordinates.
	offset []float64
}

// negligibleMass is the log of a ratio of masses that Laplace's formula is trusted to tell from 1.
const negligibleMass = 8

// scout looks for the path's modes at one chain's parameters, beginning from its path. It changes nothing.
func (p *pilot) scout() *scouting {
	// The bounds on the groups of climbs: in all, and times the steps.
	const fewest, most, mostWork = 16, 1000, 4e6
	scouts := *p
	scouts.group = newGroup(p.Posterior, p.prior, p.density)
	scouts.key.Part++
	copy(scouts.x, p.x)
	scouts.path = clone(p.path)
	leader := 0
	if p.Switches && p.Parameters > 0 { // regimes may hold some chains in a minor mode of the parameters
		leader = highest(p.logDensity)
	}
	for lane := range Lanes {
		scouts.follow(lane, leader)
	}
	s := &scouting{pilot: &scouts, free: slices.Clone(p.density.Free(scouts.x)), pieces: map[string]bool{}}
	if p.approximation.reference != nil {
		defer p.approximate(p.approximation)
	}
	if s.Switches {
		s.ofInnovation = make([]bool, len(s.path))
		s.sweep(s.next())
	} else {
		_, probes := s.density.Probe(s.x, s.path)
		for _, probe := range probes {
			s.ofInnovation = append(s.ofInnovation, probe.OfInnovation)
		}
		s.heedStretches()
	}
	modes := s.reach()
	first := 0
	if !kernel.IsFinite(modes[0].logMass) {
		first, s.left = highest(s.logDensity), true
	}
	if s.heaviest = modes[first]; !kernel.IsFinite(s.heaviest.logMass) {
		return nil
	}
	groups := min(max(int(mostWork)/s.steps(), fewest), most)
	s.settleOn(modes[first])
	s.sowAll(groups * Lanes)
	s.note(modes)
	if s.Shape == whiten.Folded {
		s.climbFromPrior()
	}
	for ; len(s.seeds) > 0 && groups > 0 && s.ctx.Err() == nil; groups-- {
		planted := s.plant()
		s.note(s.reach()[:planted])
	}
	s.unfinished = slices.ContainsFunc(s.seeds, func(left seed) bool { return left.logOdds > -negligibleMass })
	s.sort()
	return s
}

func (s *scouting) sort() {
	slices.SortStableFunc(s.detours, func(a, b *detour) int { return cmp.Compare(b.logOdds, a.logOdds) })
}

func (s *scouting) steps() int { return len(s.path[0]) / Lanes }

// reach climbs from the scouts' paths, and returns their modes.
func (s *scouting) reach() (modes []mode) {
	if s.Switches {
		return s.reachRegimes()
	}
	s.ascend(Lanes, reweighting)
	_, probes := s.density.Probe(s.x, s.path)
	for lane, logMass := range s.logDensity {
		m := mode{logMass: logMass, path: laneOf(s.path, lane)}
		for k, probe := range probes {
			choices, residuals := make([]float64, s.steps()), make([]float64, s.steps())
			for j := lane; j < len(probe.Predictor); j += Lanes {
				if isHeavy(probe, j) {
					choices[j/Lanes], residuals[j/Lanes] = kernel.Log(s.approximation.sites[k].Precision[j]), probe.Predictor[j]
				}
			}
			m.choices, m.residuals = append(m.choices, choices), append(m.residuals, residuals)
		}
		modes = append(modes, m)
	}
	return modes
}

func laneOf(path whiten.Path, lane int) (columns [][]float64) {
	for _, column := range path {
		columns = append(columns, bylane.Append(nil, column, lane, Lanes))
	}
	return columns
}

// put gives a chain the path of a mode, with any detour from it.
func (g *group) put(lane int, m mode, d *detour) {
	if g.Switches {
		g.putRegimes(lane, m, d)
		return
	}
	for k, column := range m.path {
		for t, value := range column {
			if d != nil {
				value += d.shift[k][t]
			}
			g.path[k][t*Lanes+lane] = value
		}
	}
}

// settleOn makes a mode the heaviest.
func (s *scouting) settleOn(m mode) {
	const rounds = 4
	for lane := range Lanes {
		s.put(lane, m, nil)
	}
	if !s.Switches {
		_, probes := s.density.Probe(s.x, s.path)
		m.approximation = reweighting(probes, s.path)
		s.approximate(m.approximation)
	}
	for range m.path {
		m.sds = append(m.sds, make([]float64, s.steps()))
	}
	for range rounds {
		for k, column := range s.drawNearby() {
			for j, value := range column {
				if distance := value - m.path[k][j/Lanes]; kernel.IsFinite(distance) {
					m.sds[k][j/Lanes] += float64(distance * distance)
				}
			}
		}
	}
	for _, column := range m.sds {
		for t, squares := range column {
			column[t] = math.Sqrt(squares / (rounds * Lanes))
		}
	}
	s.heaviest = m
}

// drawNearby returns draws of the path within the scouts' modes.
func (s *scouting) drawNearby() whiten.Path {
	if s.Switches {
		return s.density.States(s.x, s.path, s.next())
	}
	copy(s.innovations(), s.next().Normals(s.Innovations*Lanes))
	s.density.Evaluate(s.x, s.logDensity, nil)
	return s.density.Path()
}

// apart returns the largest distance between two paths, in sds, and its time.
func (s *scouting) apart(a, b [][]float64) (distance float64, time int) {
	for k, sds := range s.heaviest.sds {
		for t, sd := range sds {
			if gap := math.Abs(a[k][t] - b[k][t]); gap > distance*sd && sd > 0 {
				distance, time = gap/sd, t
			}
		}
	}
	return distance, time
}

// Within near, two paths are at one mode. Within far, Hamiltonian trajectories cross between their modes.
const near, far = 1, 5

// alike reports whether two detours lead to one mode.
func (s *scouting) alike(a, b *detour) bool {
	distance, _ := s.apart(a.shift, b.shift)
	return distance < near
}

// detour returns nil if the modes are one, or either has no density.
func (s *scouting) detour(from, m mode) *detour {
	// A hop leaves alone the precisions that differ by less than their own noise.
	const leastFlip = 0.7
	d := &detour{logOdds: m.logMass - from.logMass}
	if d.distance, d.time = s.apart(m.path, from.path); d.distance < near || !kernel.IsFinite(d.logOdds) {
		return nil
	}
	for k, column := range m.path {
		shift := make([]float64, len(column))
		for t, value := range column {
			shift[t] = value - from.path[k][t]
		}
		d.shift = append(d.shift, shift)
	}
	for t := range s.steps() {
		for site, column := range m.choices {
			if f := (flip{site, t, from.choices[site][t], column[t]}); math.Abs(f.to-f.from) > leastFlip {
				d.hop = append(d.hop, f)
			}
		}
	}
	return d
}

// note takes in the modes that some climbs have reached.
func (s *scouting) note(modes []mode) {
	// A mode this much lighter than the heaviest may still lie beside one that counts.
	const stepping, tie = 16, 0.2
	detours, best := make([]*detour, len(modes)), -1
	for k, m := range modes {
		detours[k] = s.detour(s.heaviest, m)
		if d := detours[k]; d != nil && d.logOdds > tie && (best < 0 || d.logOdds > detours[best].logOdds) {
			best = k
		}
	}
	for k, d := range detours {
		if d == nil || k == best || slices.ContainsFunc(s.detours, func(known *detour) bool { return s.alike(known, d) }) {
			continue
		}
		if s.sowPieces(d) > reach {
			continue
		}
		if s.detours = append(s.detours, d); d.logOdds > -stepping && (!s.Switches || d.distance > far) {
			s.sowAbout(modes[k], d.hop, d.hop)
		}
	}
	if best >= 0 {
		s.moveTo(modes[best], detours[best])
	}
}

// moveTo follows a detour to a heavier mode. The detours that meet it must be found again from there.
func (s *scouting) moveTo(m mode, taken *detour) {
	old := s.heaviest
	s.settleOn(m)
	s.left = true
	s.detours = slices.DeleteFunc(s.detours, func(d *detour) bool {
		if d.hop != nil && taken.hop != nil {
			meets := d.hop.meets(taken.hop)
			if meets {
				s.seeds = append(s.seeds, seed{hop: d.hop}, seed{hop: slices.Concat(taken.hop.reversed(), d.hop)})
			}
			return meets
		}
		d.logOdds -= taken.logOdds
		for k, column := range d.shift {
			for t := range column {
				column[t] -= taken.shift[k][t]
			}
		}
		d.distance, d.time = s.apart(d.shift, zerosLike(d.shift))
		return d.distance < near
	})
	s.sowAbout(m, taken.hop, nil)
	s.note([]mode{old})
}

func zerosLike(path [][]float64) [][]float64 {
	return slices.Repeat([][]float64{make([]float64, len(path[0]))}, len(path))
}

// meets reports whether the stretches of time that two hops change touch.
func (h hop) meets(other hop) bool {
	return h[0].time <= other[len(other)-1].time+1 && other[0].time <= h[len(h)-1].time+1
}

func (h hop) reversed() (back hop) {
	for _, f := range h {
		back = append(back, flip{f.site, f.time, f.to, f.from})
	}
	return back
}

// reversed returns the way back.
func (d detour) reversed() *detour {
	negated := func(values []float64) (turned []float64) {
		for _, value := range values {
			turned = append(turned, -value)
		}
		return turned
	}
	d.logOdds, d.hop, d.offset, d.shift = -d.logOdds, d.hop.reversed(), negated(d.offset), slices.Clone(d.shift)
	for k, column := range d.shift {
		d.shift[k] = negated(column)
	}
	return &d
}

// recall adds detours that were found at other parameters, unless it knows them with about as much mass.
func (s *scouting) recall(detours ...*detour) {
	for _, d := range detours {
		if !slices.ContainsFunc(s.detours, func(known *detour) bool { return s.alike(known, d) && known.logOdds > d.logOdds-1 }) {
			s.detours = append(s.detours, d)
		}
	}
	s.sort()
}

// kept returns the detours that may have some mass.
func (s *scouting) kept() []*detour {
	light := slices.IndexFunc(s.detours, func(d *detour) bool { return d.logOdds < -negligibleMass })
	if light < 0 {
		return s.detours
	}
	return s.detours[:light]
}
