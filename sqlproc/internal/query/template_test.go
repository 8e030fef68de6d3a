package query

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/internal/lang/expr"
	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// endless gives new numbers for ever, and calls between before each batch.
type endless struct {
	next    int64
	between func()
}

func (e *endless) Next() ([]arrow.Array, int, error) {
	e.between()
	values := make([]int64, 2048)
	for i := range values {
		values[i], e.next = e.next, e.next+1
	}
	return []arrow.Array{int64Array(values)}, len(values), nil
}

func (*endless) Close() {}

func TestAQueryCompilesWhileAnotherHasAllTheMemory(t *testing.T) {
	db, err := duck.Open(duck.Options{Memory: 4_000_000})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	conn, err := db.Connect()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	greedy, err := conn.Prepare("select n, count(*) from flowfile group by n", []duck.Table{{Name: duck.TableName, Fields: []records.Field{{Name: "n", Type: records.Type{Kind: records.Number}}}}})
	if err != nil {
		t.Fatal(err)
	}
	defer greedy.Close()
	source := &endless{between: func() {
		if _, err := Compile(&expr.Template{Parts: []expr.Part{{Text: "select a from flowfile where b > 1"}}}, DuckDB); err != nil && !t.Failed() {
			t.Error(err)
		}
	}}
	err = greedy.Run(t.Context(), func(int, []int) duck.Cursor { return source }, func([]arrow.Array, int) error { return nil })
	if !duck.IsExhausted(err) {
		t.Errorf("got %v", err)
	}
}
