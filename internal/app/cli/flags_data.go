package cli

type columnFlags struct {
	Column []string `placeholder:"NAME=HEADER" sep:"none" group:"Model and data" help:"Read one of the model's columns from another header, as in y=Flow. Repeatable."`
	Time   string   `placeholder:"HEADER" group:"Model and data" help:"The column of times, or none to take the rows as they stand. By default it is looked for."`
}

type dataFlags struct {
	Data string `arg:"" help:"The data: CSV, other delimited text, or .xlsx."`
	columnFlags
	scoringFlags
}

type covariateFlags struct {
	Covariates string  `placeholder:"FILE" group:"Model and data" help:"The columns that the model declares as data, with any times."`
	Spacing    float64 `placeholder:"D" group:"Model and data" help:"Without --covariates, the time between rows, for a model with dt, time or a step (1)."`
	columnFlags
}
