//go:build integration

package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"penstock/internal/servers"
)

const tableFlow = `parameters: {node: , database: , password: {env: DB_PASSWORD}}
services:
  db: {type: DBCPConnectionPool, properties: {database_connection_url: "#{database}", database_user: penstock, password: "#{password}"}}
  csv: {type: CSVRecordSetWriter}
processors:
  query:
    type: QueryDatabaseTableRecord
    schedule: 100 ms
    properties: {database_connection_pooling_service: db, table_name: sales, maximum_value_columns: id, record_writer: csv}
    routes: {success: write}
  write: {type: PutFile, properties: {directory: "out/#{node}"}}
`

func TestATableQueryGoesOnWhereTheLastPrimaryStopped(t *testing.T) {
	t.Parallel()
	postgres := servers.ForTest(t, servers.StartPostgres, servers.Options{})
	r := newRig(t, 2, "-p", "database=jdbc:postgresql://"+postgres.Addr+"/"+servers.Database)
	r.Env = append(r.Env, "DB_PASSWORD="+servers.Password)
	insert := func(from, to int) {
		r.must(postgres.Client("-c", fmt.Sprintf("create table if not exists sales (id int primary key); insert into sales select generate_series(%d, %d)", from, to)).Run())
	}
	rowsOn := func(n *node) (count int) {
		paths, _ := filepath.Glob(r.Path("out/" + n.name + "/[^.]*"))
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			count += len(regexp.MustCompile(`(?m)^\d+$`).FindAll(text, -1))
		}
		return count
	}
	r.Write("flow.yaml", tableFlow)
	insert(1, 100)
	r.startAll()
	first, second := r.nodes[0], r.nodes[1]
	if r.primary() != first {
		first, second = second, first
	}
	r.await("the first rows", func() bool { return rowsOn(first) >= 100 })
	first.Stop(0)
	insert(101, 130)
	r.await("the next rows", func() bool { return rowsOn(second) >= 30 })

	// The first node's own state is now out of date.
	first.start("flow.yaml")
	r.awaitAll()
	second.Stop(0)
	insert(131, 135)
	r.await("the last rows", func() bool { return rowsOn(first) >= 105 })
	if first.Stop(0); rowsOn(first) != 105 || rowsOn(second) != 30 {
		t.Errorf("%d and %d rows", rowsOn(first), rowsOn(second))
	}
}
