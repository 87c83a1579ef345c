package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/penstock-db/penstock/tests/servers"
)

// pipe is the baseline of a copy: the two servers' own clients piped together in two streams,
// with the indexes built afterwards.
func pipe(d dataset, source *servers.DB, engine servers.Engine) contender {
	return contender{"pipe", func(t testing.TB) sample {
		target := newTarget(t, engine)
		defer d.wantAll(t, target)
		return timed(func() {
			target.SQL(t, d.create(engine))
			var streams errgroup.Group
			for _, half := range d.halves {
				query := "SELECT * FROM " + d.table + " WHERE " + half
				streams.Go(func() error { return join(reader(source, query, engine), writer(target, d.table, source.Engine)) })
			}
			must(t, streams.Wait())
			target.SQL(t, d.finish(engine))
		})
	}}
}

// reader prints a query's rows in the form that suits a writer of the engine.
func reader(source *servers.DB, query string, to servers.Engine) *exec.Cmd {
	switch {
	case source.Engine == servers.Vitess:
		return source.Client("--quick", "--skip-raw", "--execute", "SET workload = 'olap';"+query)
	case source.Engine != postgres:
		return source.Client("--quick", "--skip-raw", "--execute", query)
	case to == postgres:
		return source.Client("--command", "COPY ("+query+") TO STDOUT (FORMAT binary)")
	default:
		return source.Client("--command", "COPY ("+query+") TO STDOUT")
	}
}

func writer(target *servers.DB, table string, from servers.Engine) *exec.Cmd {
	switch {
	case target.Engine != postgres:
		return target.Client("--local-infile", "--execute", "LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE "+table+" CHARACTER SET utf8mb4")
	case from == postgres:
		return target.Client("--command", "COPY "+table+" FROM STDIN (FORMAT binary)")
	default:
		return target.Client("--command", "COPY "+table+" FROM STDIN (NULL 'NULL')")
	}
}

// join runs `from | to`, with nothing of ours in between.
func join(from, to *exec.Cmd) error {
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	from.Stdout, to.Stdin = write, read
	var both errgroup.Group
	both.Go(func() error { return errors.Join(run(from), write.Close()) })
	both.Go(func() error { return errors.Join(run(to), read.Close()) })
	return both.Wait()
}

func run(cmd *exec.Cmd) error {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return nil
}

// installedTools returns the other migration tools that are on PATH and serve this route.
func installedTools(d dataset, source *servers.DB, engine servers.Engine) []contender {
	var tools []contender
	add := func(program string, args func(t testing.TB, target *servers.DB) []string) {
		if _, err := exec.LookPath(program); err != nil {
			return
		}
		tools = append(tools, contender{program, func(t testing.TB) sample {
			target := newTarget(t, engine)
			cmd := exec.Command(program, args(t, target)...)
			defer d.wantAll(t, target)
			return timed(func() { must(t, run(cmd)) })
		}})
	}
	switch {
	case source.Engine == mariadb && engine == postgres: // pgloader cannot log in to MySQL 8.4
		add("pgloader", func(t testing.TB, target *servers.DB) []string {
			target.SQL(t, fmt.Sprintf("ALTER DATABASE %s SET search_path = %s", target.Name, source.Name))
			return []string{"--root-dir", t.TempDir(), "--with", "workers = 4", "--with", "concurrency = 2",
				"--with", "multiple readers per thread", "--with", "prefetch rows = 10000", source.URL, target.URL}
		})
	case source.Engine == postgres && engine == postgres:
		add("pgcopydb", func(t testing.TB, target *servers.DB) []string {
			bin, err := servers.Bin(postgres)
			must(t, err)
			t.Setenv("PATH", bin+":"+os.Getenv("PATH")) // it needs a pg_dump as new as the server
			return []string{"clone", "--dir", t.TempDir(), "--split-tables-larger-than", "100MB", "--source", source.URL, "--target", target.URL}
		})
	}
	return tools
}
