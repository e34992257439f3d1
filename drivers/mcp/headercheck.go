package mcp

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// HeaderCheck is the serving side of the headers that a modern request repeats
// from its body. The zero value is ready, and safe for concurrent use.
type HeaderCheck struct{ mirrors mirrors }

// Learn notes which arguments the tools in a tools/list result want in headers.
// Those of a tool that was never listed go unchecked.
func (h *HeaderCheck) Learn(result json.RawMessage) { h.mirrors.learn(result) }

// Check names a header that is missing, or that disagrees with the request.
func (h *HeaderCheck) Check(given http.Header, request Message) error {
	wanted := h.mirrors.headers(request)
	for name := range wanted {
		if len(given[name]) != 1 {
			return fmt.Errorf("the request needs one %s header", name)
		}
		if !sameHeaderText(given.Get(name), wanted.Get(name), strings.HasPrefix(name, "Mcp-Param-")) {
			return fmt.Errorf("the %s header differs from the body", name)
		}
	}
	if request.Method != "tools/call" {
		return nil
	}
	tool, _ := StringMember(request.Params, "name")
	h.mirrors.mu.Lock()
	defer h.mirrors.mu.Unlock()
	for header := range h.mirrors.tools[tool] {
		if wanted[header] == nil && given.Get(header) != "" {
			return fmt.Errorf("the %s header repeats an argument that the body does not have", header)
		}
	}
	return nil
}

// sameHeaderText compares what two values stand for: a sender may encode text
// that needs no encoding, and write an argument 42 as 42.0.
func sameHeaderText(given, wanted string, isArgument bool) bool {
	given, valid := plainHeaderText(given)
	wanted, _ = plainHeaderText(wanted)
	whole, fraction, cut := strings.Cut(given, ".")
	if cut && isArgument && whole == wanted && strings.Trim(fraction, "0") == "" {
		_, err := strconv.Atoi(whole)
		return valid && err == nil
	}
	return valid && given == wanted
}

// plainHeaderText undoes headerText.
func plainHeaderText(value string) (text string, valid bool) {
	encoded, opens := strings.CutPrefix(value, "=?base64?")
	encoded, closes := strings.CutSuffix(encoded, "?=")
	if !opens || !closes {
		return value, true
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return string(decoded), err == nil
}

// UnsupportedVersion makes the response to a request of a revision that is not among Versions.
func UnsupportedVersion(id json.RawMessage, requested string) Message {
	// Strings always encode.
	data, _ := json.Marshal(map[string]any{"supported": Versions(), "requested": requested})
	failure, _ := json.Marshal(Error{Code: CodeUnsupportedVersion, Message: "unsupported protocol version", Data: data})
	return Message{ID: id, Error: failure}
}
