package query

import (
	"testing"

	"penstock/records"
)

func FuzzTranslationRefusesOrAnswers(f *testing.F) {
	for _, seed := range []string{
		"SELECT *, n / 2, t.s || 'a', l[1] FROM flowfile t WHERE d BETWEEN '2024-01-01' AND {d '2025-01-01'} ORDER BY 2 DESC LIMIT 1",
		"WITH w (a) AS (VALUES (1), (2.5)) SELECT AVG(a) OVER (ORDER BY a ROWS 1 PRECEDING) FROM w NATURAL JOIN flowfile UNION SELECT CAST(s AS DECIMAL(5, 2)) FROM flowfile",
		"SELECT CASE n WHEN 1, 2 THEN TRIM(BOTH 'x' FROM s) END, d + INTERVAL '1 2' DAY TO HOUR, (d - d) DAY FROM flowfile, UNNEST(l) u GROUP BY ROLLUP (n, (s, d))",
		"SELECT JSON_VALUE(s, '$.a[0]' RETURNING INT), SUBSTRING(s FROM 0 FOR n), FLOOR(d TO WEEK), COUNT(n, s) FROM flowfile WHERE (n, s) IN (SELECT 1, 2) AND s SIMILAR TO '[a]%'",
	} {
		f.Add(seed)
	}
	number := records.Field{Name: "n", Type: records.Type{Kind: records.Number}}
	schema := &records.Schema{Fields: []records.Field{
		number, {Name: "s", Type: records.Type{Kind: records.Text}}, {Name: "d", Type: records.Type{Kind: records.Date}},
		{Name: "l", Type: records.Type{Kind: records.List, Fields: []records.Field{number}}},
	}}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, known := range []*records.Schema{nil, schema} {
			if translated, err := NiFi.translate(sql, known, nil); (translated == "") == (err == nil) {
				t.Errorf("got %q and %v", translated, err)
			}
		}
	})
}
