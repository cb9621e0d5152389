package dist

import "github.com/mote/mote/internal/symbolic/family"

// FamilyOf returns the family of a valid law.
func FamilyOf(law Law) *family.Family {
	f, _ := law.family()
	return f
}
