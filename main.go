// Command penstock moves a live database to another server or engine, proves the copy equal, and cuts over.
package main

import (
	"os"
	_ "time/tzdata" // named zones must work on a machine with nothing but this binary

	"github.com/penstock-db/penstock/starter/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
