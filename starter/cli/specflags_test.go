package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/penstock-db/penstock/activities/spec"
)

func TestFlagsGoOnTopOfTheFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "spec.yaml")
	const text = `
source: a
target: b
follow: yes
include_table: 007
zero_date: null
names: null
redact:
  t.a: null
  t.b: hash
chunk_rows: 5_000
`
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	command := &cobra.Command{}
	flags := addSpecFlags(command)
	if err := command.ParseFlags([]string{"--target", "c", "--follow=false", "--include-table", "{x,y}", "--redact", "t.b=mask", "--where", "t=a = 'x,y'"}); err != nil {
		t.Fatal(err)
	}
	got, err := flags.read([]string{file})
	want := spec.Spec{Source: "a", Target: "c", IncludeTable: spec.List{"007", "{x,y}"}, ZeroDate: "null", ChunkRows: 5000,
		Redact: spec.Pairs{"t.a": "null", "t.b": "mask"}, Where: spec.Pairs{"t": "a = 'x,y'"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNullIsAWordWhereAFlagTakesIt(t *testing.T) {
	read := func(text string) (spec.Spec, error) {
		file := filepath.Join(t.TempDir(), "spec.yaml")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return readSpecFile(file)
	}
	for text, want := range map[string]spec.Spec{
		"null_text: NULL":                           {NullText: "NULL"},
		"null_text: null":                           {NullText: "null"},
		"null_text: '#N/A'":                         {NullText: "#N/A"},
		"null_text: # none yet":                     {},
		"lost_columns: null":                        {LostColumns: "null"},
		"delimiter: ~":                              {Delimiter: "~"},
		"redact: {col: null}":                       {Redact: spec.Pairs{"col": "null"}},
		`{"null_text": null, "lost_columns": null}`: {},
		`{"null_text": "null"}`:                     {NullText: "null"},
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v (%v)", text, got, err)
		}
	}
	for _, text := range []string{"null_text: #N/A\n", "null_text: #N/A\nsource: a\n", "delimiter: #\nsource: a\n", "delimiter: |\nsource: a\n"} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), "in quotes") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestThePublishedSchemaIsCurrentAndFitsTheExample(t *testing.T) {
	schema, err := specSchema()
	if err != nil {
		t.Fatal(err)
	}
	published, err := os.ReadFile("../../docs/spec.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(generic(t, json.RawMessage(published)), generic(t, schema)) {
		t.Error("docs/spec.schema.json is stale; run: go run . schema > docs/spec.schema.json")
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	example, err := readSpecFile("../../examples/spec.yaml")
	if err != nil || example.Validate() != nil || resolved.Validate(generic(t, example)) != nil {
		t.Errorf("the example is refused: %v, %v, %v", err, example.Validate(), resolved.Validate(generic(t, example)))
	}
	for _, rest := range []string{`"folow": true`, `"verify": "most"`, `"chunk_rows": -1`, `"where": ["t"]`} {
		if resolved.Validate(generic(t, json.RawMessage(`{"source": "a", "target": "b", `+rest+`}`))) == nil {
			t.Errorf("the schema takes %s", rest)
		}
	}
}

func generic(t *testing.T, value any) (result any) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAUsageMessageHidesAPassword(t *testing.T) {
	for text, want := range map[string]string{
		`unknown command "mysql://app:p@ss@db/shop"`: `unknown command "mysql://app:…@db/shop"`,
		`app:secret@tcp(db)/shop: no such file`:      `app:…@tcp(db)/shop: no such file`,
		`"postgres://db/shop?password=secret&a=b"`:   `"postgres://db/shop?password=…&a=b"`,
		`unknown flag: --sorce`:                      `unknown flag: --sorce`,
	} {
		if got := hidePasswords(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
