// Command mote fits state-space models by sequential Monte Carlo. Run
// "mote --help" for its commands.
package main

import (
	"os"

	"github.com/mote/mote/internal/app/cli"
	"github.com/mote/mote/internal/sys/resources"
)

func main() {
	resources.BoundHeap()
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
