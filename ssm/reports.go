package ssm

// Reports are functions of a whole path, such as its largest value. Packages
// fit and smooth summarise them like parameters, after the model's own.
type Reports struct {
	Names []string
	// Compute writes a row of lanes for each name. It is given a row of lanes for each of the
	// Prior's Names, and the columns that MeasurePath returns. Several goroutines call it at once.
	Compute func(out, parameters []float64, path [][]float64, lanes int)
}

// A Reporter is a Model that has Reports. In the language they are report statements.
type Reporter interface{ Reports() Reports }

// ReportsOf returns the model's reports, which have no names if it is not a Reporter.
func ReportsOf[S any](model Model[S]) Reports {
	if reporter, ok := model.(Reporter); ok {
		return reporter.Reports()
	}
	return Reports{}
}
