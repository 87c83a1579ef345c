package spec_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
)

func TestParseTakesTheFormsThatPeopleType(t *testing.T) {
	want := spec.Spec{Source: "a", Target: "b", Follow: true, ChunkRows: 5000,
		IncludeTable: spec.List{"t*"}, Where: spec.Pairs{"t": "x = 1"}}
	for _, rest := range []string{
		`"follow": true, "chunk_rows": 5000, "include_table": ["t*"], "where": {"t": "x = 1"}`,
		`"follow": "Yes", "chunk_rows": "5_000", "include_table": "t*", "where": ["t=x = 1"]`,
		`"follow": "true", "chunk_rows": "5000", "include_table": "t*", "where": "t = x = 1", "redact": null, "names": null`,
	} {
		got, err := spec.Parse([]byte(`{"source": "a", "target": "b", ` + rest + `}`))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", rest, got, err)
		}
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for rest, want := range map[string]string{
		`"folow": true`:                      `did you mean "follow"`,
		`"chunk-rows": 1`:                    `did you mean "chunk_rows"`,
		`"Follow": true`:                     `did you mean "follow"`,
		`"banana": 1`:                        "the keys are",
		`"source": "c"`:                      `"source" is given twice`,
		`"redact": {"a": "x", "a": "y"}`:     `"a" is given twice`,
		`"where": ["t=a", "t=b"]`:            `gives "t" two values`,
		`"where": ["t"]`:                     "NAME=VALUE",
		`"where": {"t": null}`:               "needs a name and a value",
		`"chunk_rows": 1.5`:                  "chunk_rows must be a whole number",
		`"chunk_rows": -1`:                   "chunk_rows cannot be negative",
		`"follow": "maybe"`:                  "follow must be true or false",
		`"verify": "most"`:                   "use full or sample",
		`"follow": true, "consistent": true`: "exclude each other",
	} {
		_, err := spec.Parse([]byte(`{"source": "a", "target": "b", ` + rest + `}`))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rest, err, want)
		}
	}
}

// A rule that was dropped in silence would let the values through that it should hide.
func TestAReplaysSpecRefusesUnknownKeysToo(t *testing.T) {
	_, err := spec.Decode[spec.Replay]([]byte(`{"spec": {"source": "a", "target": "b", "redacts": "email=null"}}`))
	if err == nil || !strings.Contains(err.Error(), `did you mean "redact"`) {
		t.Errorf("got %v", err)
	}
}
