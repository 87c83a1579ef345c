package shop

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"

	"github.com/penstock-db/penstock/tests/servers"
)

// Client makes purchases over one lasting connection, as an application would. After a refused
// purchase it tries the next. Its methods are safe for concurrent use.
type Client struct {
	pool *sql.DB
	stop chan struct{}
	done sync.WaitGroup

	mutex sync.Mutex
	tally Tally
}

// Tally is what a Client has seen.
type Tally struct {
	// Receipts has the receipt of each purchase whose commit the server acknowledged.
	Receipts   []int64
	LastCommit time.Time
	Refused    int
	LastError  error
}

// Start starts a client that attempts that many purchases a second.
func Start(db *servers.DB, rate int) (*Client, error) {
	pool, err := Connect(db)
	if err != nil {
		return nil, err
	}
	c := &Client{pool: pool, stop: make(chan struct{})}
	c.done.Go(func() {
		ticker := time.NewTicker(time.Second / time.Duration(rate))
		defer ticker.Stop()
		for receipt := time.Now().UnixMicro(); ; receipt++ { // above those of any earlier client
			select {
			case <-c.stop:
				return
			case <-ticker.C:
				c.record(receipt, c.buy(receipt))
			}
		}
	})
	return c, nil
}

// Connect opens a pool of connections as an application would, through Go's drivers.
func Connect(db *servers.DB) (*sql.DB, error) {
	if db.Engine == servers.Postgres {
		return sql.Open("pgx", db.URL)
	}
	login, err := url.Parse(db.URL)
	if err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName, config.User = "tcp", login.Host, db.Name, login.User.Username()
	config.Passwd, _ = login.User.Password()
	return sql.Open("mysql", config.FormatDSN())
}

// buy inserts, updates, and deletes with a cascade, in one transaction.
func (c *Client) buy(receipt int64) error {
	tx, err := c.pool.Begin()
	if err != nil {
		return err
	}
	customer := 1 + receipt%customers
	for _, statement := range []string{
		fmt.Sprintf("INSERT INTO purchase (receipt, customer_id, total) VALUES (%d, %d, 19.99)", receipt, customer),
		fmt.Sprintf("UPDATE customer SET spent = spent + 19.99 WHERE id = %d", customer),
		fmt.Sprintf("INSERT INTO basket VALUES (%d, %d)", receipt, customer),
		fmt.Sprintf("INSERT INTO basket_item VALUES (%[1]d, 'tea', 1), (%[1]d, 'scones', 2)", receipt),
		fmt.Sprintf("DELETE FROM basket WHERE id = %d", receipt-20),
	} {
		if _, err := tx.Exec(statement); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}

func (c *Client) record(receipt int64, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err != nil {
		c.tally.Refused++
		c.tally.LastError = err
		return
	}
	c.tally.Receipts = append(c.tally.Receipts, receipt)
	c.tally.LastCommit = time.Now()
}

// Tally returns what the client has seen so far.
func (c *Client) Tally() Tally {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	tally := c.tally
	tally.Receipts = slices.Clip(tally.Receipts)
	return tally
}

// Stop lets the purchase in hand end, and closes the connection. Call it once.
func (c *Client) Stop() Tally {
	close(c.stop)
	c.done.Wait()
	_ = c.pool.Close() // nothing is pending
	return c.Tally()
}
