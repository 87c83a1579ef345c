package spec

// VerifyReport is what a comparison found. Equal, Different and Unverified count tables.
type VerifyReport struct {
	Depth      Depth `json:"depth"`
	Equal      int   `json:"equal"`
	Different  int   `json:"different"`
	Unverified int   `json:"unverified"`
}
