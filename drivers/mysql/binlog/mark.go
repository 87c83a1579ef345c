package binlog

import (
	"context"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/logtail"
	"github.com/penstock-db/penstock/drivers/internal/mysqlconn"
)

// Error numbers.
const (
	errPrivilege    = 1227
	errUnreadable   = 1236
	errXAPrivileges = 1401
)

// Mark implements drivers.Log. It reads the end of the log twice. Whatever was prepared before
// the first has ended before the second, so a stream that enters at the first meets the rows of
// every XA transaction that commits after the second.
func (l *Log) Mark(ctx context.Context, _ string) (drivers.Position, error) {
	first, err := l.head(ctx)
	if err != nil {
		return "", err
	}
	if err := l.settle(ctx); err != nil {
		return "", err
	}
	second, err := l.head(ctx)
	if err != nil {
		return "", err
	}
	if second != first {
		err = l.settle(ctx)
	}
	return position{at: second.place, entry: first, logged: time.Now().Unix(), server: l.tag}.text(), err
}

func (l *Log) statusQuery() string {
	if !l.db.MariaDB() && l.version >= 80200 {
		return "SHOW BINARY LOG STATUS"
	}
	return "SHOW MASTER STATUS"
}

// head returns the end of the log. MariaDB gives the end of the last commit that readers can see.
func (l *Log) head(ctx context.Context) (entry, error) {
	var file, offset, gtids string
	if l.db.MariaDB() {
		status, err := l.pairs(ctx, `SHOW STATUS LIKE 'binlog\_snapshot\_%'`)
		if err != nil {
			return entry{}, err
		}
		file, offset = status["binlog_snapshot_file"], status["binlog_snapshot_position"]
	} else {
		rows, err := l.records(ctx, l.statusQuery())
		if err != nil {
			return entry{}, err
		}
		for _, row := range rows {
			file, offset, gtids = row["file"], row["position"], strings.ReplaceAll(row["executed_gtid_set"], "\n", "")
		}
	}
	if file == "" {
		return entry{}, logIsOff()
	}
	if gtids == "" {
		gtids = noGTIDs
	}
	number, err := strconv.ParseUint(offset, 10, 64)
	return entry{place{file, number}, gtids}, err
}

// settle waits until all that the log holds by now is visible to readers, or rolled back.
func (l *Log) settle(ctx context.Context) error {
	if !l.db.MariaDB() {
		err := logtail.Outlast(ctx, "commits that are logged but not yet visible", func() ([]string, error) { return l.committing(ctx) })
		if err != nil {
			return err
		}
	}
	return logtail.Outlast(ctx, "prepared transactions, which XA RECOVER lists, to commit or roll back", func() ([]string, error) {
		prepared, err := l.prepared(ctx)
		if deniesXA(err) {
			return nil, nil // The stream refuses an XA COMMIT whose rows it has not seen.
		}
		return prepared, err
	})
}

// ownedGTID matches a transaction's number and its thread's in gtid_owned.
var ownedGTID = regexp.MustCompile(`\d+#\d+`)

// committing lists what MySQL may have logged and not yet committed. A transaction owns its GTID
// for just that time. Without GTIDs, only the state of its thread tells.
func (l *Log) committing(ctx context.Context) ([]string, error) {
	var mode, owned string
	if err := l.db.QueryRowContext(ctx, "SELECT @@global.gtid_mode, @@global.gtid_owned").Scan(&mode, &owned); err != nil {
		return nil, mysqlconn.Classify(err)
	}
	if mode == "ON" {
		return ownedGTID.FindAllString(owned, -1), nil
	}
	rows, err := l.records(ctx, `SELECT id, MD5(info) AS statement FROM information_schema.processlist
		WHERE id <> CONNECTION_ID() AND command NOT LIKE 'Binlog Dump%'
		AND (state LIKE '%commit%' OR state LIKE '%semi-sync ACK%' OR state IN ('starting', 'query end'))`)
	var threads []string
	for _, row := range rows {
		threads = append(threads, "connection "+row["id"]+" "+row["statement"])
	}
	return threads, err
}

func (l *Log) prepared(ctx context.Context) ([]string, error) {
	rows, err := l.records(ctx, "XA RECOVER")
	var names []string
	for _, row := range rows {
		names = append(names, "X'"+hex.EncodeToString([]byte(row["data"]))+"'")
	}
	return names, err
}

func deniesXA(err error) bool {
	code := mysqlconn.Code(err)
	return code == errPrivilege || code == errXAPrivileges
}
