// Package yamlfile reads the YAML files that people write for penstock, for the strict JSON decoder of package spec.
package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 4 << 20

// Read returns the members of the file's one mapping as JSON. Each scalar is the string that was
// typed, so that a table named 007 or no keeps its name. A key whose value is null is unset,
// unless it is one of literal and the file is not JSON. No error quotes a value, which may hold a password.
func Read(path string, literal ...string) (map[string]json.RawMessage, error) {
	data, err := readAtMost(path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err // the caller names the file
	}
	if err != nil {
		return nil, err
	}
	var found *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, explain(err, data)
		}
		switch root := document.Content[0]; {
		case isEmpty(root):
		case found != nil:
			return nil, fmt.Errorf("line %d: a second document begins; keep one", root.Line)
		case root.Kind != yaml.MappingNode:
			return nil, fmt.Errorf("line %d: expected lines of `key: value`", root.Line)
		default:
			found = root
		}
	}
	if found == nil {
		return nil, errors.New("the file is empty")
	}
	for i := 0; i < len(found.Content); i += 2 {
		key, value := found.Content[i], found.Content[i+1]
		inJSON := found.Style == yaml.FlowStyle && key.Style == yaml.DoubleQuotedStyle
		switch asTyped := slices.Contains(literal, key.Value) && !inJSON; {
		case asTyped && swallowed(key, value):
			return nil, fmt.Errorf("line %d: YAML takes the value of %s for its own syntax; put it in quotes", key.Line, key.Value)
		case !asTyped && value.Tag == "!!null":
			value.Value = ""
		}
	}
	return members(found, 0)
}

// swallowed reports whether a value such as #N/A or | was read as a comment or as an empty block.
func swallowed(key, value *yaml.Node) bool {
	comment := key.LineComment + value.LineComment
	block := value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	return block && value.Value == "" || isEmpty(value) && comment != "" && !strings.HasPrefix(comment, "# ")
}

// explain adds to a syntax error what pasting or an editor may have left in the file, which the parser does not name.
func explain(err error, data []byte) error {
	for i, line := range strings.Split(string(data), "\n") {
		switch line = strings.TrimLeft(line, " "); {
		case strings.HasPrefix(line, "\t"):
			return fmt.Errorf("%w; line %d is indented with a tab, and YAML takes only spaces", err, i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Errorf("%w; line %d is a Markdown fence, which is no part of the YAML", err, i+1)
		case strings.Contains(line, ":\u00a0"), strings.HasPrefix(line, "\u00a0"):
			return fmt.Errorf("%w; line %d has a no-break space where YAML needs a plain one", err, i+1)
		}
	}
	return err
}

func readAtMost(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // the user names the file
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the file is larger than %d MB", MaxBytes>>20)
	}
	return data, err
}

func isEmpty(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value == "" }

func members(mapping *yaml.Node, depth int) (map[string]json.RawMessage, error) {
	result := map[string]json.RawMessage{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if _, repeated := result[key.Value]; repeated {
			return nil, fmt.Errorf("line %d: %q is given twice", key.Line, key.Value)
		}
		value, err := toJSON(mapping.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		result[key.Value] = value
	}
	return result, nil
}

func toJSON(node *yaml.Node, depth int) (json.RawMessage, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case isEmpty(node):
		return json.RawMessage("null"), nil
	case node.Kind == yaml.ScalarNode:
		return json.Marshal(node.Value)
	case depth > 1: // no key of ours nests deeper, and so aliases can neither loop nor multiply
		return nil, fmt.Errorf("line %d: expected one value, not a list or a mapping", node.Line)
	case node.Kind == yaml.MappingNode:
		result, err := members(node, depth)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
	items := make([]json.RawMessage, len(node.Content))
	for i, item := range node.Content {
		var err error
		if items[i], err = toJSON(item, depth+1); err != nil {
			return nil, err
		}
	}
	return json.Marshal(items)
}
