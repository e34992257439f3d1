package detect

import (
	"strings"
	"testing"
)

func TestTokensAreMaskedWhereTheyStand(t *testing.T) {
	long := strings.Repeat("a1", 20)
	tokens := []string{
		"ghp_" + long, "AKIA" + strings.Repeat("A1", 8), "AIza" + long[:35],
		"sntrys_" + long + "+/=", "eyJ" + long + ".eyJ" + long + "." + long,
	}
	for _, token := range tokens {
		for _, around := range []string{"@", `{"a":"é @","b":"@"}`, "https://example.com/a?key=@&b", long + " @\n"} {
			got, _ := MaskTokens([]byte(strings.ReplaceAll(around, "@", token)))
			if want := strings.ReplaceAll(around, "@", strings.Repeat("*", len(token))); string(got) != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
	if _, found := MaskTokens([]byte("task-" + long + " " + long)); found {
		t.Error("the end of a word is taken for a token")
	}
}
