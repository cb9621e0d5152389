package data_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/mote/mote/data"
	"github.com/mote/mote/filtering"
	"github.com/mote/mote/lang"
)

func Example() {
	file := []byte("Year;Flow\n1874;1,2\n1872;-999\n1871;0,5\n")
	table, err := data.Read("flow.csv", file, data.Request{Columns: data.Columns("flow"), Missing: []string{"-999"}})
	if err != nil {
		log.Fatal(err)
	}
	model, err := lang.Compile(`
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1], 1)
		observe flow[t] ~ normal(x[t], 1)`,
		table.Data(), lang.Options{Groups: table.RowGroups()})
	if err != nil {
		log.Fatal(err)
	}
	result, err := filtering.Run(context.Background(), model, filtering.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %v\nlog-likelihood %.3f\n", table.Labels, table.Columns[0], result.LogLikelihood)
	// Output:
	// [1871 1872 1873 1874] [0.5 NaN NaN 1.2]
	// log-likelihood -3.099
}

func ExampleError() {
	_, err := data.Read("flow.csv", []byte("year,flow\n1871,1120\n1872,high\n"), data.Request{Columns: data.Columns("flow")})
	if fault, ok := errors.AsType[*data.Error](err); ok {
		fmt.Println(fault.File, fault.Line, fault.Header)
	}
	// Output: flow.csv 3 flow
}
