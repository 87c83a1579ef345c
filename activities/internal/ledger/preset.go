package ledger

import "context"

// Preset is the counters that a cutover has set at its gate, so that its pause sets only those that have moved since.
type Preset struct {
	Attempt int `json:"attempt"`
	// Counters has a digest of each, with its value.
	Counters []string `json:"counters"`
}

var presets = Working[Preset]("preset")

// WantPreset is what Tx.Preset needs.
var WantPreset = presets.All()

// Preset returns the last, which is zero if there has been none.
func (tx Tx) Preset(ctx context.Context) (Preset, error) { return presets.single(ctx, tx) }

// PutPreset saves it.
func (tx Tx) PutPreset(ctx context.Context, value Preset) error {
	return presets.Put(ctx, tx, only, value)
}
