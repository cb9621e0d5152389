package runfolder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// LengthFlags may change when a run is resumed.
func LengthFlags() []string { return []string{"ess", "draws", "max-draws"} }

func flagName(word string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
	return name
}

// Values returns all that the run was given for a flag.
func (m Manifest) Values(flag string) (values []string) {
	for _, word := range m.Flags {
		if value, found := strings.CutPrefix(word, "--"+flag+"="); found {
			values = append(values, value)
		}
	}
	return values
}

// Value is Values for a flag that is not repeated. It is empty if that was not given.
func (m Manifest) Value(flag string) string { return strings.Join(m.Values(flag), "") }

// Without returns the manifest less some flags.
func (m Manifest) Without(names ...string) Manifest {
	m.Flags = slices.DeleteFunc(slices.Clone(m.Flags), func(word string) bool { return slices.Contains(names, flagName(word)) })
	return m
}

// With returns the manifest with a flag set. The seed stays last.
func (m Manifest) With(name string, value int) Manifest {
	word := fmt.Sprintf("--%s=%d", name, value)
	m.Flags = slices.Clone(m.Flags)
	if at := slices.IndexFunc(m.Flags, func(word string) bool { return flagName(word) == name }); at >= 0 {
		m.Flags[at] = word
	} else {
		m.Flags = slices.Insert(m.Flags, max(len(m.Flags)-1, 0), word)
	}
	return m
}

// settings returns the flags in an order of their own, less the names of files.
func (m Manifest) settings() []string {
	return slices.SortedStableFunc(slices.Values(m.Without("covariates").Flags), func(a, b string) int {
		if flagName(a) == flagName(b) && !slices.Contains([]string{"set", "init", "column"}, flagName(a)) {
			return 0 // the order of these values shows in the results
		}
		return strings.Compare(a, b)
	})
}

// identity is the same for runs that differ only in their length.
func (m Manifest) identity() string {
	return digest(fmt.Appendf(nil, "%q", append(m.Without(LengthFlags()...).settings(), m.Command, m.ModelSource.SHA256, m.dataDigest())))
}

func (m Manifest) dataDigest() string { return m.DataSource.SHA256 + m.CovariatesSource.SHA256 }

// Difference says how another run differs from this one, or is empty if it does not.
func (m Manifest) Difference(other Manifest) string {
	own, others := m.settings(), other.settings()
	only := func(words, but []string) string {
		words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(but, word) })
		return cmp.Or(strings.Join(words, " "), "nothing")
	}
	switch {
	case m.Command != other.Command:
		return fmt.Sprintf("it is of mote %s, not mote %s", other.Command, m.Command)
	case m.ModelSource.SHA256 != other.ModelSource.SHA256:
		return "its model differs"
	case m.dataDigest() != other.dataDigest() || m.FirstRelease != other.FirstRelease:
		return "its data differ"
	case slices.Equal(own, others):
		return ""
	case only(own, others) == only(others, own):
		return "the values of its flags are in another order"
	}
	return fmt.Sprintf("it has %s in place of %s", only(others, own), only(own, others))
}
