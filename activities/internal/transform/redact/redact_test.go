package redact_test

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/transform/redact"
	"github.com/penstock-db/penstock/drivers"
)

var (
	text = drivers.Type{Kind: drivers.Text}
	char = drivers.Type{Kind: drivers.Text, Length: 9, Fixed: true}
	date = drivers.Type{Kind: drivers.Timestamp, Holds: drivers.ZeroDate}
)

func table(name, rule string, of drivers.Type) *plan.Table {
	return &plan.Table{
		From: drivers.Table{
			Name: drivers.Name{Name: name}, Key: []int{0},
			Columns: []drivers.Column{{Name: "id", Type: drivers.Type{Kind: drivers.Integer}}, {Name: "v", Type: of}},
		},
		Redact: map[string]string{"v": rule},
	}
}

func apply(t *testing.T, table *plan.Table, secret string, id int, value string) string {
	t.Helper()
	rules, err := redact.New(table, []byte(secret))
	if err != nil {
		t.Fatal(err)
	}
	original := append([]byte{}, value...)
	row, null := drivers.Row{[]byte(strconv.Itoa(id)), original}, drivers.Row{[]byte("1"), nil}
	if err := rules.Apply(null); err != nil || null[1] != nil {
		t.Fatalf("NULL gave %q and %v", null[1], err)
	}
	if err := rules.Apply(row); err != nil || string(original) != value {
		t.Fatalf("the original is now %q, and the error %v", original, err)
	}
	if row[1] == nil {
		return "NULL"
	}
	return string(row[1])
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		rule        string
		of          drivers.Type
		value, want string
	}{
		{"null", text, "x", "NULL"},
		{"static:", text, "x", ""},
		{"static:a:b", text, "", "a:b"},
		// The digests are the examples of FIPS 180 and of RFC 4231, whose second case has the key Jefe.
		{"hash:sha256", text, "abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{"hash:sha256", char, "abc      ", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{"hash:hmac-sha256", text, "what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"},
		{"truncate:2", text, "éèê", "éè"},
		{"truncate:0", text, "x", ""},
		{"truncate:3", char, "ab cd", "ab"},
		{"mask:inner:1,2", text, "éabcdè", "éXXXdè"},
		{"mask:inner:1,2", text, "abc", "XXX"},
		{"mask:outer:1,2", text, "éabcdè", "XabcXX"},
		{"mask:outer:2,2", text, "abc", "XXX"},
		{"mask:email", text, "émile@example.org", "éXXXX@example.org"},
		{"mask:email", text, "e@example.org", "X@example.org"},
		{"mask:email", text, "a@b, cd@e", "XXXXXXXXX"},
		{"mask:email", text, "none", "XXXX"},
		{"mask:pan", text, "4111 1111-1111 1234", "XXXX XXXX-XXXX 1234"},
		{"mask:pan", text, "pin é 1234", "XXX X XXXX"},
		{"randomize:int:-7,-7", text, "x", "-7"},
		{"shift:days:1", date, "2024-02-28 23:00:00.5", "2024-02-29 23:00:00.5"},
		{"shift:days:-366", date, "2025-01-01 00:00:00", "2024-01-01 00:00:00"},
		{"shift:days:1", date, "1985-00-00 10:00:00", "0000-00-00 00:00:00"},
	} {
		if got := apply(t, table("t", c.rule, c.of), "Jefe", 1, c.value); got != c.want {
			t.Errorf("%s of %q is %q, want %q", c.rule, c.value, got, c.want)
		}
	}
}

func TestRandomRulesDrawFromTheKeyOrTheValue(t *testing.T) {
	for rule, pattern := range map[string]string{
		"randomize:int:-9223372036854775808,9223372036854775807": `-?\d+`,
		"randomize:email": `[a-z2-7]{16}@example\.com`,
		"randomize:uuid":  `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`,
		"randomize:phone": `[2-9]\d\d-555-01\d\d`,
		"randomize:pan":   `9999\d{12}`,
	} {
		plain := table("t", rule, text)
		got := apply(t, plain, "k", 1, "a")
		if !regexp.MustCompile("^"+pattern+"$").MatchString(got) || got != apply(t, plain, "k", 1, "b") ||
			got == apply(t, plain, "k", 2, "a") || got == apply(t, plain, "other", 1, "a") {
			t.Errorf("%s gives %s, which must depend on the row's key and the secret alone", rule, got)
		}
		parent, child := table("parent", rule, text), table("child", rule, text)
		parent.From.Indexes = []drivers.Index{{Unique: true, Parts: []drivers.IndexPart{{Column: "v"}}}}
		child.From.ForeignKeys = []drivers.ForeignKey{{Columns: []string{"v"}}}
		if got = apply(t, parent, "k", 1, "a"); got != apply(t, child, "k", 2, "a") || got == apply(t, child, "k", 1, "b") {
			t.Errorf("%s breaks a join", rule)
		}
		if _, err := redact.New(plain, nil); drivers.AsRefusal(err) == nil {
			t.Errorf("%s runs with no key", rule)
		}
	}
}

func TestRandomIntReachesBothEnds(t *testing.T) {
	seen := map[string]bool{}
	for id := range 100 {
		seen[apply(t, table("t", "randomize:int:-1,1", text), "k", id, "x")] = true
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, []string{"-1", "0", "1"}) {
		t.Error(got)
	}
}

func TestRandomPANPassesLuhn(t *testing.T) {
	for id := range 100 {
		number, sum := apply(t, table("t", "randomize:pan", text), "k", id, "x"), 0
		for i := range len(number) {
			digit := int(number[len(number)-1-i] - '0')
			if i%2 == 1 {
				if digit *= 2; digit > 9 {
					digit -= 9
				}
			}
			sum += digit
		}
		if sum%10 != 0 {
			t.Error(number)
		}
	}
}

func TestShiftRefusesToLeaveTheCalendar(t *testing.T) {
	rules, _ := redact.New(table("t", "shift:days:1", date), nil)
	row := drivers.Row{[]byte("1"), []byte("9999-12-31 00:00:00")}
	if err := rules.Apply(row); drivers.AsRefusal(err) == nil || row[1] != nil {
		t.Errorf("got %q and %v", row[1], err)
	}
}
