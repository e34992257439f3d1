package gateway

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFullNamesAreValidDistinctAndStable(t *testing.T) {
	long := strings.Repeat("x", 70)
	tools := []string{"b", "_b", "b__c", "c", "a.b", "a/b", "a_b", "é", long + "1", long + "2"}
	valid, owners := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`), map[string]string{}
	for _, server := range []string{"a", "a_", "a__b", "a.b", "a-b", "a_b", long + "1", long + "2"} {
		for i, full := range fullNames(prefixOf(server), tools) {
			if !valid.MatchString(full) || owners[full] != "" {
				t.Errorf("%s of %s is %q, as is %q", tools[i], server, full, owners[full])
			}
			owners[full] = fmt.Sprint(tools[i], " of ", server)
			if alone := fullNames(prefixOf(server), tools[i:i+1]); alone[0] != full {
				t.Errorf("%q becomes %q without its neighbours", full, alone[0])
			}
		}
	}
}

func TestAToolCannotTakeTheNameOfAnother(t *testing.T) {
	hashed := fullNames("s__", []string{"a.b"})[0]
	full := fullNames("s__", []string{"a.b", strings.TrimPrefix(hashed, "s__")})
	if slices.Index(full, hashed) != 1 {
		t.Errorf("got %q", full)
	}
}
