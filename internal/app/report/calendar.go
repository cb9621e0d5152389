package report

import (
	"math"
	"sort"
	"time"
)

const secondsPerDay = 24 * 3600

// A period is a round length of time: some seconds, or else some months.
type period struct {
	seconds, months int
	layout          string
}

// periods are in order of length.
func periods() (all []period) {
	for _, seconds := range []int{1, 5, 15, 30} {
		all = append(all, period{seconds: seconds, layout: time.TimeOnly})
	}
	for _, minutes := range []int{1, 5, 15, 30, 60, 3 * 60, 6 * 60, 12 * 60} {
		all = append(all, period{seconds: 60 * minutes, layout: "2 Jan 15:04"})
	}
	for _, days := range []int{1, 2, 7, 14} {
		all = append(all, period{seconds: days * secondsPerDay, layout: time.DateOnly})
	}
	for _, months := range []int{1, 2, 3, 6} {
		all = append(all, period{months: months, layout: "Jan 2006"})
	}
	for _, years := range []int{1, 2, 5, 10, 20, 50, 100, 200, 500, 1000} {
		all = append(all, period{months: 12 * years, layout: "2006"})
	}
	return all
}

// number counts the periods up to a moment, from a Monday's midnight or from a January.
func (p period) number(moment time.Time) int {
	if p.months > 0 {
		return (12*moment.Year() + int(moment.Month()) - 1) / p.months
	}
	const firstMonday = 4 * secondsPerDay
	return int(math.Floor(float64(moment.Unix()-firstMonday) / float64(p.seconds)))
}

// dateTicks returns the first step in each of the shortest periods that have room in
// that many pixels, with its name. The days count from 1970.
func dateTicks(days []float64, pixels int) (places []int, names []string) {
	at := func(t int) time.Time { return time.UnixMilli(int64(math.Round(days[t] * secondsPerDay * 1000))).UTC() }
	for _, p := range periods() {
		room := len(p.layout)*runeWidth + tickMargin
		// The first step has a tick only if a period begins with it.
		before, last := p.number(at(0).Add(-time.Millisecond)), p.number(at(len(days)-1))
		if (last-before-1)*room > pixels {
			continue
		}
		for number := before + 1; number <= last; number++ {
			t := sort.Search(len(days), func(t int) bool { return p.number(at(t)) >= number })
			// Steps are evenly spaced on the page, so uneven times may crowd them.
			if places == nil || (t-places[len(places)-1])*pixels >= (room-tickMargin/2)*len(days) {
				places, names = append(places, t), append(names, at(t).Format(p.layout))
			}
		}
		break
	}
	return places, names
}
